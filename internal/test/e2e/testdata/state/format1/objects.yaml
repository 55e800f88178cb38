---
{
 "apiVersion": "v1",
 "binaryData": {
  "payload.gz": "H4sIAAAAAAAA/4SSTWvcQAyG7/0Vi86eMqP50IyvuZRCodDSQ0MO86Hxut21F3u2EEL+e/E2DdmGkquQXul50O0D/BynAj3czFMdh0/xBB1M8cjrKWaGHuq8HGNTT1XoYeXWxmlYoYOF1/m8XNryZfwYT1t9Xgov0N/KTnbqroPzuG3wjMGEFESwXgtjvBHJkRUhF51zqUrpAh2UceC1QQ/sTc2oWUt2VUefNCKhdNBBHaeBl9MyTlujD6k4SlV5SUobBY/dAwzLfD5BDym2vIfuL+bHOb0FeByHJTa+5vsxp5dkQnWy089orJMmm6wIDrMwZFBEJZ2wRlWSuVByV2heUVaGMJosswreWicN1fwKjQP55MjoRF5aF7ejzhP0D3DZm/dxGligwGpQk6q+KIsYPXpDruj0B+J82LI+cDy0/T08bnqedHzmZR3XxlP7Nh/OR745xPH4lqASW7y2c3qO+XWJyVvMv5+Az7oicSVFSmRHURgpjUjKBJGz8lZX4xDdS102ZsU6WFdDdcUVXYK11ZhXuoxUmkJQsoZsiTR0sJ8PZfO1cFznabueD7w98G5su2O83xVe2zLf78a27p7I1nG6YKFEJxQKtF8V9kr3xr03Gr9fKfzCeeH2lrPDPIzTtbT1Mvh/SzbZVGNUgl2SwshSRTCYBKElyo61tfKlpRDJaVlQKpRWYyzFeC/1a0syMIWSVJBWU4gFHu/e/Q4AAP//ntPXcgkEAAA="
 },
 "data": {
  "format": "1",
  "record.json": "{\n \"source\": \"src\",\n \"app\": \"web\",\n \"status\": {\n  \"revision\": \"2026-12-25T12:13:45.527Z\",\n  \"phase\": \"Synced\",\n  \"health\": \"Healthy\",\n  \"message\": \"the deletion of PersistentVolumeClaim/format1/data is held: deleting it may destroy its data; to go ahead, run trimtab approve src/web\",\n  \"since\": \"2026-12-25T12:13:46.432Z\",\n  \"notices\": [\n   \"web/a.yaml:16: skipped, as it has neither apiVersion nor kind\"\n  ]\n },\n \"settings\": {\n  \"location\": \"/srv/src\",\n  \"path\": \".\",\n  \"namespace\": \"format1\"\n },\n \"declaration\": {\n  \"position\": \"trimtab.yaml:1\",\n  \"path\": \"web\"\n },\n \"progress\": {\n  \"seen\": \"2f42371f8d1522a828476d3b\",\n  \"target\": \"2f42371f8d1522a828476d3b\",\n  \"change\": 2,\n  \"installed\": 1\n },\n \"outputs\": [\n  {\n   \"revision\": \"2026-12-25T12:13:45.527Z\",\n   \"digest\": \"2f42371f8d1522a828476d3b\",\n   \"healthy\": true,\n   \"parts\": [\n    \"trimtab.output.web.ce91af7dcb.e4jszu3svu\"\n   ]\n  },\n  {\n   \"revision\": \"2026-12-25T12:13:44.156Z\",\n   \"digest\": \"2b1a319a8c5476577f50b0fd\",\n   \"healthy\": true,\n   \"parts\": [\n    \"trimtab.output.web.ce91af7dcb.hiktcfo575\"\n   ]\n  }\n ],\n \"count\": 4\n}"
 },
 "kind": "ConfigMap",
 "metadata": {
  "labels": {
   "state.trimtab.dev/app": "web",
   "state.trimtab.dev/origin": "format1",
   "state.trimtab.dev/source": "src",
   "state.trimtab.dev/type": "app"
  },
  "name": "trimtab.app.web.ce91af7dcb",
  "namespace": "format1-state"
 }
}
---
{
 "apiVersion": "v1",
 "data": {
  "format": "1",
  "id": "57d3947e-816f-42b8-bee3-cd87374c899e",
  "name": "default"
 },
 "kind": "ConfigMap",
 "metadata": {
  "labels": {
   "state.trimtab.dev/type": "cluster"
  },
  "name": "trimtab.cluster",
  "namespace": "format1-state"
 }
}
---
{
 "apiVersion": "v1",
 "data": {
  "format": "1"
 },
 "kind": "ConfigMap",
 "metadata": {
  "labels": {
   "state.trimtab.dev/origin": "format1",
   "state.trimtab.dev/source": "src",
   "state.trimtab.dev/type": "requests"
  },
  "name": "trimtab.requests.src.959cd72066",
  "namespace": "format1-state"
 }
}
---
{
 "apiVersion": "v1",
 "data": {
  "format": "1",
  "record.json": "{\n \"name\": \"src\",\n \"revision\": \"2026-12-25T12:13:45.527Z\"\n}"
 },
 "kind": "ConfigMap",
 "metadata": {
  "labels": {
   "state.trimtab.dev/origin": "format1",
   "state.trimtab.dev/source": "src",
   "state.trimtab.dev/type": "source"
  },
  "name": "trimtab.source.src.959cd72066",
  "namespace": "format1-state"
 }
}
---
{
 "apiVersion": "v1",
 "data": {
  "key": "M081SjRNRFlIQzZXMlZMQzRTV1RCQ1ZaUEQ="
 },
 "immutable": true,
 "kind": "Secret",
 "metadata": {
  "labels": {
   "state.trimtab.dev/type": "key"
  },
  "name": "trimtab.key",
  "namespace": "format1-state"
 },
 "type": "Opaque"
}
---
{
 "apiVersion": "v1",
 "data": {
  "format": "MQ==",
  "payload.gz": "H4sIAAAAAAAA/4SRMY/bPgzF9//HeLMv+d/SQWs7FAVaHBCgyyEDIzO2LpIoSHSuQeDvXtBJcDckqBfbFMn303tntMIe7oxCOsLhnXfokClxK+QZDnupifQZHUqdslXQgXopCren2LhDGLJUhns94xByD4evkvdh+EnFxkjHBveKdU9K6+YrqR+xnbcdRqZounmKsUOVGGVSw9GQePnE/w3z3CFRDntu2haZIi1okHwhXtPqRCm6Z6OU3Rv7ZQeV8Jtru7TtTHR9tI4r4w+xqyZWMq5lIGdRsr1t+a2D+H5lr1LlbRVkPYoc4PBSeXPK3oy43/PUc2TlpyIx+BMcvoscNpP3zD33mC8WwyGFoZKyVW5JKKcSreY+0vGSlULmerl+SDR8nv5YRyHDjK3clKq+3PR/8ZErZnu6h/Y9dm/x7WZTkt60Yjgu3Hci/2zqlayxasiDhfmY4Ms/CK5SG/aV9b5OlMEs6NC0hjx8u54Wau1dqk3vwx+dKhvIdv7vbwAAAP//KHRXrgIDAAA="
 },
 "immutable": true,
 "kind": "Secret",
 "metadata": {
  "labels": {
   "state.trimtab.dev/app": "web",
   "state.trimtab.dev/origin": "format1",
   "state.trimtab.dev/source": "src",
   "state.trimtab.dev/type": "output"
  },
  "name": "trimtab.output.web.ce91af7dcb.e4jszu3svu",
  "namespace": "format1-state"
 },
 "type": "trimtab.dev/output"
}
---
{
 "apiVersion": "v1",
 "data": {
  "format": "MQ==",
  "payload.gz": "H4sIAAAAAAAA/4yTQY/aMBCF7/0Zc85CufTg61ZqVWlbVKTtYcVhcIbgxfa44wlbhPLfq0lAywHUciGeeOZ9fs85QS3kwZ2goO7AwRttoIGMiWpBT+Bgy5JQF9BAkT5bBRrAlouC22Ks1EDoMguBeznBPuQWHDxy3obuCYu1oe4quBeYt6g4r15Q/Q7Ww7qBHWE03dzH2IBwjNyr4WhIND7CxwrD0EDCHLZUtY4yhWvQwHkinuPsiCm6hVHy5pX8OANLeCap07aNic4PtuPM+I3tqIkUjWtsyJkVbW4dl9Kxb2f2V4RfZ4HnO+Y9OFgKrY7ZmxG39zy0FEnpoXAM/ggOvjLvV733RC21MEwWg4MUOkElq1ySUEolWs29p+M5K4ZMMh0/JOyuu9/HYchgxgpVRdHlRf87HUhgsF9z17777o2+XWxK3JpWDIeR+0bk16aeySqphtxZmPcJPv2D4Cy1Ii+kt3Uid2ZBA1Ul5O7z+W3BWt9YrHsb/mgvdBtk839WnEGWVq1KWZ859okeI4Z0m2tcXqWM3lOtT9zS+G38JGx/SVD6kT3BFCD34mm8iUK/++nun6Aqy5T+4kuYEl0PH/4GAAD//3kxQVrJAwAA"
 },
 "immutable": true,
 "kind": "Secret",
 "metadata": {
  "labels": {
   "state.trimtab.dev/app": "web",
   "state.trimtab.dev/origin": "format1",
   "state.trimtab.dev/source": "src",
   "state.trimtab.dev/type": "output"
  },
  "name": "trimtab.output.web.ce91af7dcb.hiktcfo575",
  "namespace": "format1-state"
 },
 "type": "trimtab.dev/output"
}
