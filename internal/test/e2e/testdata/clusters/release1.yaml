apiVersion: v1
kind: PersistentVolume
metadata:
  creationTimestamp: "2026-12-29T11:43:07Z"
  finalizers:
  - kubernetes.io/pv-protection
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:accessModes: {}
        f:capacity:
          .: {}
          f:storage: {}
        f:claimRef:
          .: {}
          f:name: {}
          f:namespace: {}
          f:uid: {}
        f:csi:
          .: {}
          f:driver: {}
          f:volumeHandle: {}
        f:persistentVolumeReclaimPolicy: {}
        f:volumeMode: {}
    manager: outage.test
    operation: Update
    time: "2026-12-29T11:43:07Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:phase: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-29T11:43:08Z"
  name: pvc-5b8d9223-e94d-4c6f-bc53-e04629c2368d
  uid: 939ae66e-2632-4054-9a89-a78182f0af37
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 1Gi
  claimRef:
    name: data
    namespace: release1
    uid: 5b8d9223-e94d-4c6f-bc53-e04629c2368d
  csi:
    driver: sandbox.trimtab.dev
    volumeHandle: 5b8d9223-e94d-4c6f-bc53-e04629c2368d
  persistentVolumeReclaimPolicy: Retain
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-29T11:43:08Z"
  phase: Bound
---
apiVersion: v1
binaryData:
  payload.gz: H4sIAAAAAAAA/4SRu27cMBBF+3zG1CLA90N1iiBtSsMFOZyRlexKAiUhMIz990Abw47iwi0xcznnnocXGNq8L9BDXpYVOvg1ThV6+ErLZX6+0rRBB1O+0rpkJOih0YXySur1GXqoBTpotM57u0/Ut9Ujb26VGvQPspOdeexgH494y6kaDkEE1kHYrFEkq6Ow0icbqkJiDR3UcaB1gx4MZefYGKqSook1RarSM0MHPE4DtaWN0zGIsbAmqVKJnIN2cOveEUve8Omd8ftcPoW7jkPLG50Jf87lXzShTmyZyQevvLAOg7A1SpGUCaIWi94qyVxPbKVmL1kSumg8aVZSx2pT/sCWNUbKVhUMqmR7XNn2CfoXuP+LT3kaSCihbChopUHS3qM3RgayJcW/EPvlyPpG+bI9PcPt6Oe1jx+EjT73veR1/T23eu5kvS//b1y/taK0V4EiCSUzCouSRKRahDbe6cSKHfmT8VCcVjoUktWahN77FFGmj8aRS4jJVEfMzjHcHr/8CQAA//8YVFPw1wIAAA==
data:
  format: "1"
  record.json: |-
    {
     "source": "src",
     "app": "db",
     "status": {
      "revision": "2026-12-29T11:42:59.245Z",
      "phase": "Synced",
      "health": "Healthy",
      "since": "2026-12-29T11:43:11.482Z"
     },
     "settings": {
      "location": "/srv/src",
      "path": ".",
      "namespace": "release1"
     },
     "declaration": {
      "position": "trimtab.yaml:1",
      "set": "all",
      "path": "db"
     },
     "progress": {
      "seen": "147bc403ce266c63307e4b98",
      "target": "147bc403ce266c63307e4b98",
      "change": 1,
      "installed": 1
     },
     "history": [
      {
       "revision": "2026-12-29T11:42:59.245Z",
       "time": "2026-12-29T11:43:11.482Z",
       "phase": "Synced",
       "health": "Healthy"
      }
     ],
     "outputs": [
      {
       "revision": "2026-12-29T11:42:59.245Z",
       "digest": "147bc403ce266c63307e4b98",
       "healthy": true,
       "parts": [
        "trimtab.output.db.da6e2d054d.3rwiqeglcx"
       ]
      }
     ],
     "count": 3
    }
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-29T11:43:05Z"
  labels:
    state.trimtab.dev/app: db
    state.trimtab.dev/origin: release1
    state.trimtab.dev/source: src
    state.trimtab.dev/type: app
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:binaryData:
        .: {}
        f:payload.gz: {}
      f:data:
        .: {}
        f:format: {}
        f:record.json: {}
      f:metadata:
        f:labels:
          .: {}
          f:state.trimtab.dev/app: {}
          f:state.trimtab.dev/origin: {}
          f:state.trimtab.dev/source: {}
          f:state.trimtab.dev/type: {}
    manager: trimtab
    operation: Update
    time: "2026-12-29T11:43:11Z"
  name: trimtab.app.db.da6e2d054d
  namespace: release1-state
  uid: c4430f44-c447-476a-83c3-2232af4c58f6
---
apiVersion: v1
binaryData:
  payload.gz: H4sIAAAAAAAA/4SRPYvcPBCA+/dXLFNbL/peye01IRBIEVLkuGIkjfaUeG0j2YHl2P8e7FyW+yiuFaNH8zy6f4JfZUzQw9005nL6gjN0MOKZ2oyRoIdKA2Ej8XwMPbQFL9BBpTatdZ+J+90zzg06mGqiCv0973gnHjpYy4ZXQpPS0jMvg2E6O8c8ZWIpuhQtBiWthA5SOVFboAcdok4YgtaUUyTpAh3JKAcd5DKeqM61jNugMZYwWyWTSipxD9fuCU51WmfoIeASH6H75/h5Ch/aTWOk13Y/p/DWS928SObsQvDMHJ1n2tgjC9kSc1ZlTEqJaMVLr5hNTkeKGbUWKefESbqE5p2X5z6biJRFtCbu4nUdoX+C/V1vreIZlZE2chFsImWEtu7v6uuwIT4RDsvjBa5bkucEX6m20hYal+/TsJ7pbsBy/jBKwgVfR5lvnN87J26ct5nkLZMJLnkpFSOvE9PRZhaiUYy4ttJHqaxLLzNl7r3OBjN3pIRX5AT3GPT7TNpLKY3QyD0Js33d4zSkrVMlbNO4bU8DLWU8HcpyOOPlkKgtdbocytIOz2atjLuW5NIyIZn034ToteqF/d8f9Q+4Xh/++xMAAP//2n5c+y0DAAA=
data:
  format: "1"
  record.json: |-
    {
     "source": "src",
     "app": "held",
     "status": {
      "revision": "2026-12-29T11:43:11.793Z",
      "phase": "Synced",
      "health": "Healthy",
      "message": "the deletion of PersistentVolumeClaim/release1/data is held: deleting it may destroy its data; to go ahead, run trimtab approve src/held",
      "since": "2026-12-29T11:43:11.941Z"
     },
     "settings": {
      "location": "/srv/src",
      "path": ".",
      "namespace": "release1"
     },
     "declaration": {
      "position": "trimtab.yaml:1",
      "set": "all",
      "path": "held"
     },
     "progress": {
      "seen": "d1dc5bdcd84e214780efa8f4",
      "target": "d1dc5bdcd84e214780efa8f4",
      "change": 2,
      "installed": 1
     },
     "history": [
      {
       "revision": "2026-12-29T11:43:11.793Z",
       "time": "2026-12-29T11:43:11.941Z",
       "phase": "Synced",
       "health": "Healthy",
       "message": "deletions wait until the source is at rest"
      },
      {
       "revision": "2026-12-29T11:42:59.245Z",
       "time": "2026-12-29T11:43:10.965Z",
       "phase": "Synced",
       "health": "Healthy"
      }
     ],
     "outputs": [
      {
       "revision": "2026-12-29T11:43:11.793Z",
       "digest": "d1dc5bdcd84e214780efa8f4",
       "healthy": true,
       "parts": [
        "trimtab.output.held.28a37266ae.kn3pgth4fx"
       ]
      },
      {
       "revision": "2026-12-29T11:42:59.245Z",
       "digest": "97e58910224c59fe2efe1e85",
       "healthy": true,
       "parts": [
        "trimtab.output.held.28a37266ae.lu3ozppg4t"
       ]
      }
     ],
     "count": 3
    }
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-29T11:43:05Z"
  labels:
    state.trimtab.dev/app: held
    state.trimtab.dev/origin: release1
    state.trimtab.dev/source: src
    state.trimtab.dev/type: app
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:binaryData:
        .: {}
        f:payload.gz: {}
      f:data:
        .: {}
        f:format: {}
        f:record.json: {}
      f:metadata:
        f:labels:
          .: {}
          f:state.trimtab.dev/app: {}
          f:state.trimtab.dev/origin: {}
          f:state.trimtab.dev/source: {}
          f:state.trimtab.dev/type: {}
    manager: trimtab
    operation: Update
    time: "2026-12-29T11:43:17Z"
  name: trimtab.app.held.28a37266ae
  namespace: release1-state
  uid: 1ab04a34-70ea-4292-850d-e5a6273fb472
---
apiVersion: v1
binaryData:
  payload.gz: H4sIAAAAAAAA/yzMO27DMBCE4T7HmJoCSIl6LNvUOYHhYsVdCkRsiiDjKsjdAxtuB9/8l1985yII+DxLyscXVxgUvmuvHBUBTW/KXd17RkCWm8KgaT8f7WXi63vn2mFwNtGGcLHGGnc1eORnPgklmfd1GEfLg4/zMmxMaZCVZ7IUZfcEA8mH9h8E0MTOsidahfyyT6Q6Jl0sDFIuh7bacnlCdvPmWaaY4uasXfB3/fgPAAD//5Jek3jWAAAA
data:
  format: "1"
  record.json: |-
    {
     "source": "src",
     "app": "idle",
     "status": {
      "revision": "2026-12-29T11:42:59.245Z",
      "phase": "Suspended",
      "health": "Healthy",
      "message": "suspended by release1: debugging",
      "since": "2026-12-29T11:43:22.521Z"
     },
     "settings": {
      "location": "/srv/src",
      "path": ".",
      "namespace": "release1"
     },
     "declaration": {
      "position": "trimtab.yaml:1",
      "set": "all",
      "path": "idle"
     },
     "progress": {
      "seen": "f73fc5aefc422cbc71fc9cf5",
      "target": "f73fc5aefc422cbc71fc9cf5",
      "change": 1,
      "installed": 1,
      "stuck": true
     },
     "history": [
      {
       "revision": "2026-12-29T11:42:59.245Z",
       "time": "2026-12-29T11:43:22.521Z",
       "phase": "Suspended",
       "health": "Healthy",
       "message": "suspended by release1: debugging"
      },
      {
       "revision": "2026-12-29T11:42:59.245Z",
       "time": "2026-12-29T11:43:05.305Z",
       "phase": "Synced",
       "health": "Healthy"
      }
     ],
     "outputs": [
      {
       "revision": "2026-12-29T11:42:59.245Z",
       "digest": "f73fc5aefc422cbc71fc9cf5",
       "healthy": true,
       "parts": [
        "trimtab.output.idle.1470836a16.jb326bhydn"
       ]
      }
     ],
     "count": 1
    }
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-29T11:43:04Z"
  labels:
    state.trimtab.dev/app: idle
    state.trimtab.dev/origin: release1
    state.trimtab.dev/source: src
    state.trimtab.dev/type: app
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:binaryData:
        .: {}
        f:payload.gz: {}
      f:data:
        .: {}
        f:format: {}
        f:record.json: {}
      f:metadata:
        f:labels:
          .: {}
          f:state.trimtab.dev/app: {}
          f:state.trimtab.dev/origin: {}
          f:state.trimtab.dev/source: {}
          f:state.trimtab.dev/type: {}
    manager: trimtab
    operation: Update
    time: "2026-12-29T11:43:22Z"
  name: trimtab.app.idle.1470836a16
  namespace: release1-state
  uid: f586e83d-d444-499d-8de7-d02f809fc88e
---
apiVersion: v1
binaryData:
  payload.gz: H4sIAAAAAAAA/5TPv2oDMQwG8L2PodkG/5fv1nbtE4QMsi0fR5M740soJeTdS0IIpZ26St8n9Ntd4GNeCozwui51nt6pgYCFjrw1ygwjdD4wbawfYxjhkxMI6Lyt536P5Hv1SG0DAWsv3GHcKaGE3gs4z7frOQcyPlQZkiPp9BAkGWYZMxmMPqBXBQSUeeLtBCNoTC4SBu+TycpEyyVa4gwC6rxM3Fufl1uQhkFzdKFE1AlDhKu4wNTXc7st2/2lh/CN22H9OvJy+j+xPLu/jfZpLMqj0WWQ1pcoHSYjkw8s0bpKLnNKXv00xqIsq5pN1QotRzJI1lb315g4YEJvknHJY4br/uU7AAD//9uGMbK5AQAA
data:
  format: "1"
  record.json: |-
    {
     "source": "src",
     "app": "web",
     "status": {
      "revision": "2026-12-29T11:42:59.245Z",
      "phase": "Synced",
      "health": "Healthy",
      "message": "rolled back from 2026-12-29T11:43:11.793Z by release1",
      "since": "2026-12-29T11:43:21.246Z"
     },
     "settings": {
      "location": "/srv/src",
      "path": ".",
      "namespace": "release1"
     },
     "declaration": {
      "position": "trimtab.yaml:1",
      "set": "all",
      "path": "web"
     },
     "progress": {
      "seen": "3c3dcf45c1d205c64a1cf1d7",
      "target": "3c3dcf45c1d205c64a1cf1d7",
      "change": 3,
      "installed": 1
     },
     "rollout": {
      "pin": {
       "from": "f356c5407706917e91e43ce1",
       "to": "3c3dcf45c1d205c64a1cf1d7",
       "revision": "2026-12-29T11:42:59.245Z",
       "reason": "from 2026-12-29T11:43:11.793Z by release1"
      },
      "heeded": {
       "rollback": "2026-12-29T11:43:19.231032451Z"
      }
     },
     "history": [
      {
       "revision": "2026-12-29T11:42:59.245Z",
       "time": "2026-12-29T11:43:21.246Z",
       "phase": "Synced",
       "health": "Healthy",
       "message": "rolled back from 2026-12-29T11:43:11.793Z by release1"
      },
      {
       "revision": "2026-12-29T11:43:11.793Z",
       "time": "2026-12-29T11:43:14.629Z",
       "phase": "Synced",
       "health": "Healthy"
      },
      {
       "revision": "2026-12-29T11:42:59.245Z",
       "time": "2026-12-29T11:43:09.623Z",
       "phase": "Synced",
       "health": "Healthy"
      }
     ],
     "outputs": [
      {
       "revision": "2026-12-29T11:42:59.245Z",
       "digest": "3c3dcf45c1d205c64a1cf1d7",
       "healthy": true,
       "parts": [
        "trimtab.output.web.6b5662e989.byb7ong64a"
       ]
      },
      {
       "revision": "2026-12-29T11:43:11.793Z",
       "digest": "f356c5407706917e91e43ce1",
       "healthy": true,
       "parts": [
        "trimtab.output.web.6b5662e989.fa6qiiq5ii"
       ]
      }
     ],
     "count": 2
    }
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-29T11:43:05Z"
  labels:
    state.trimtab.dev/app: web
    state.trimtab.dev/origin: release1
    state.trimtab.dev/source: src
    state.trimtab.dev/type: app
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:binaryData:
        .: {}
        f:payload.gz: {}
      f:data:
        .: {}
        f:format: {}
        f:record.json: {}
      f:metadata:
        f:labels:
          .: {}
          f:state.trimtab.dev/app: {}
          f:state.trimtab.dev/origin: {}
          f:state.trimtab.dev/source: {}
          f:state.trimtab.dev/type: {}
    manager: trimtab
    operation: Update
    time: "2026-12-29T11:43:21Z"
  name: trimtab.app.web.6b5662e989
  namespace: release1-state
  uid: 3e0d2e71-3323-4444-ae7d-2f22238631bd
---
apiVersion: v1
data:
  format: "1"
  id: fc59ef02-05e7-4ae5-b030-dbc656f82b9e
  name: default
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-29T11:43:01Z"
  labels:
    state.trimtab.dev/type: cluster
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:format: {}
        f:id: {}
        f:name: {}
      f:metadata:
        f:labels:
          .: {}
          f:state.trimtab.dev/type: {}
    manager: trimtab
    operation: Update
    time: "2026-12-29T11:43:01Z"
  name: trimtab.cluster
  namespace: release1-state
  uid: 3aff6f20-fe2b-4e86-93fd-9e49b14a9a75
---
apiVersion: v1
data:
  format: "1"
  rollback.web: '{"by":"release1","time":"2026-12-29T11:43:19.231032451Z","from":"f356c5407706917e91e43ce1","to":"3c3dcf45c1d205c64a1cf1d7"}'
  suspend.idle: '{"by":"release1","reason":"debugging","time":"2026-12-29T11:43:22.474816891Z"}'
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-29T11:43:02Z"
  labels:
    state.trimtab.dev/origin: release1
    state.trimtab.dev/source: src
    state.trimtab.dev/type: requests
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:format: {}
        f:rollback.web: {}
        f:suspend.idle: {}
      f:metadata:
        f:labels:
          .: {}
          f:state.trimtab.dev/origin: {}
          f:state.trimtab.dev/source: {}
          f:state.trimtab.dev/type: {}
    manager: trimtab
    operation: Update
    time: "2026-12-29T11:43:22Z"
  name: trimtab.requests.src.bc7aa23e29
  namespace: release1-state
  uid: b5546435-de20-4e6d-8606-81c81d2f6897
---
apiVersion: v1
data:
  format: "1"
  record.json: |-
    {
     "name": "src",
     "revision": "2026-12-29T11:43:11.793Z"
    }
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-29T11:43:02Z"
  labels:
    state.trimtab.dev/origin: release1
    state.trimtab.dev/source: src
    state.trimtab.dev/type: source
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:format: {}
        f:record.json: {}
      f:metadata:
        f:labels:
          .: {}
          f:state.trimtab.dev/origin: {}
          f:state.trimtab.dev/source: {}
          f:state.trimtab.dev/type: {}
    manager: trimtab
    operation: Update
    time: "2026-12-29T11:43:11Z"
  name: trimtab.source.src.bc7aa23e29
  namespace: release1-state
  uid: 6703eaca-0361-4214-8c25-8f99cf37b210
---
apiVersion: v1
data:
  k: edited
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-29T11:43:05Z"
  labels:
    trimtab.dev/app: idle
    trimtab.dev/origin: release1
    trimtab.dev/source: src
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          f:trimtab.dev/app: {}
          f:trimtab.dev/origin: {}
          f:trimtab.dev/source: {}
    manager: trimtab
    operation: Apply
    time: "2026-12-29T11:43:05Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:k: {}
    manager: kubectl-edit
    operation: Update
    time: "2026-12-29T11:43:22Z"
  name: idle
  namespace: release1
  uid: fd9fd5b7-220a-4c56-8a9f-d7a5909cdb49
---
apiVersion: v1
data:
  k: ""
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-29T11:43:06Z"
  labels:
    trimtab.dev/app: held
    trimtab.dev/origin: release1
    trimtab.dev/source: src
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:k: {}
      f:metadata:
        f:labels:
          f:trimtab.dev/app: {}
          f:trimtab.dev/origin: {}
          f:trimtab.dev/source: {}
    manager: trimtab
    operation: Apply
    time: "2026-12-29T11:43:06Z"
  name: stay
  namespace: release1
  uid: 314e3429-92b5-4f88-9efe-dc8dc6ab3262
---
apiVersion: v1
data:
  k: good
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-29T11:43:05Z"
  labels:
    trimtab.dev/app: web
    trimtab.dev/origin: release1
    trimtab.dev/source: src
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:k: {}
      f:metadata:
        f:labels:
          f:trimtab.dev/app: {}
          f:trimtab.dev/origin: {}
          f:trimtab.dev/source: {}
    manager: trimtab
    operation: Apply
    time: "2026-12-29T11:43:19Z"
  name: web
  namespace: release1
  uid: cc6a256f-6b4a-4196-a2ee-8ca27856750d
---
apiVersion: v1
data:
  drawn.json: eyJyZWxlYXNlMS9kYi8xIjp7InJlbGVhc2UiOiI0YWNkN2IzNDFjNDMwMWFlNmU2Njk4MTUiLCJkcmF3cyI6eyJhZDlkMWIwZDhkMmRjOGU5MWM5Y2M1ZGMuMSI6eyJ2YWx1ZSI6IkF6WlN5b3B1UGtNRnNMd05YTGZsc2N4ZSIsImxhc3RpbmciOnRydWV9fX19
  format: MQ==
kind: Secret
metadata:
  creationTimestamp: "2026-12-29T11:43:04Z"
  labels:
    state.trimtab.dev/app: db
    state.trimtab.dev/origin: release1
    state.trimtab.dev/source: src
    state.trimtab.dev/type: drawn
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:drawn.json: {}
        f:format: {}
      f:metadata:
        f:labels:
          .: {}
          f:state.trimtab.dev/app: {}
          f:state.trimtab.dev/origin: {}
          f:state.trimtab.dev/source: {}
          f:state.trimtab.dev/type: {}
      f:type: {}
    manager: trimtab
    operation: Update
    time: "2026-12-29T11:43:04Z"
  name: trimtab.drawn.db.da6e2d054d
  namespace: release1-state
  uid: 175d3546-35ce-4e1a-99dd-3b4a3957e6d7
type: trimtab.dev/drawn
---
apiVersion: v1
data:
  key: NlFYRVpLN0syQlZOUVZJQVpDQU9XWk9HSEE=
immutable: true
kind: Secret
metadata:
  creationTimestamp: "2026-12-29T11:43:01Z"
  labels:
    state.trimtab.dev/type: key
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:key: {}
      f:immutable: {}
      f:metadata:
        f:labels:
          .: {}
          f:state.trimtab.dev/type: {}
      f:type: {}
    manager: trimtab
    operation: Update
    time: "2026-12-29T11:43:01Z"
  name: trimtab.key
  namespace: release1-state
  uid: 762e25c8-0737-4adb-88f4-988ecee67e4a
type: Opaque
---
apiVersion: v1
data:
  format: MQ==
  payload.gz: H4sIAAAAAAAA/7RTTW/bMAy972fwrCXtVbcBRQ9D1hUrMAwreqAtOtGiL4iM2yzwfx9oJ41XrNuh2MmkRD++90gdgAu1YA9QUDZgwTVgIGEkLtgSWKgUCJkuwUDuqVbviMGmXQgGHBVKjj+n00GPlefxdc3xlG8oPMcFpd2ccXzE9TkrdZe0MxhAl4uA7TAwGfDrlCud8TAo5SmrOYS8E1UiPtIYwgXDMBiImHxHLAz2/gAlsxef0yh2KRRLQCFeYgiLPcagQpsf1I5YWPxXqjyV92rC1icHFu6orSRgIJKgQ0GtVt/AQkHmx1wdDAZYqk/rq2PB842FDz+/3+1z2d1uP13z6vHm26oL3D4RDMNg3sKyUW+Xc64fc/OCKKaUBRWfNdXRLHiz3OS8Vf6V3vvEgiEYjXdlXdGRyjkqjH5dUcaT0/402G5z16189AL2wsCJs17+pTdjck1+Wkj1UbBZOOqXLON/oPgBGwo8qSzz1rPebU6CPlGdJjyuE9jpay/hTBt9guHBQCUWrHKbg2/3YOGGeqrq/Bu9x1L4N+uvqIS8j5ReWRXXzD1kCtRKrqNlOsbVC/FaPvw3a4/or7hKqZ+e870S1e3/Qt0ft14d/tcMRq8fhne/AgAA///2MLGEgQQAAA==
immutable: true
kind: Secret
metadata:
  creationTimestamp: "2026-12-29T11:43:10Z"
  labels:
    state.trimtab.dev/app: db
    state.trimtab.dev/origin: release1
    state.trimtab.dev/source: src
    state.trimtab.dev/type: output
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:format: {}
        f:payload.gz: {}
      f:immutable: {}
      f:metadata:
        f:labels:
          .: {}
          f:state.trimtab.dev/app: {}
          f:state.trimtab.dev/origin: {}
          f:state.trimtab.dev/source: {}
          f:state.trimtab.dev/type: {}
      f:type: {}
    manager: trimtab
    operation: Update
    time: "2026-12-29T11:43:10Z"
  name: trimtab.output.db.da6e2d054d.3rwiqeglcx
  namespace: release1-state
  uid: b45d5fbb-cb05-4b01-8e9b-783f73137fe9
type: trimtab.dev/output
---
apiVersion: v1
data:
  format: MQ==
  payload.gz: H4sIAAAAAAAA/3SRvY7bMBCE+zzG1MTZaVKwCwJcEeQPCJAmuGIlrizG/AN3LcQw+O4BJfvsIldpV0vuNzO8QAqPsBcU0hkWMwcHg0SRpdDIsKgcmITfwyAvXKt3LLDpFIKB48LJyfd0+7FQlcf6ueZ462cOr3UhHef7Hh/pcO9KPaVOhgG5XBR2oiBs4A8pV77vo9BFb13NIeSTdi/qI68l9oLWDCIlP7GowP6+oGTx6nO62t3R05lisKvB4Q+P6w4q/hdX2Y4tfeZIqU+OXVkzOPrkYPEpp8kfvlKBQWSl27EeISxE6YzWmnmT++Ft7tBT2q30K+1zHv7PyWnkrur2ngONxzxNX3z0Crs3UI4lkHIfPt6nlLJS1yW9FUpuyH+ftPqoNDw5Xnai673VdaCBg2xKyyv3ATzmpOQT1y3s9WVht++a8VVwJJ/QXgwqi1LVHzn48QyLb7xwXVeqhp885uTk46Rcn33yMrOD3bfWXtq7fwEAAP//892X9r4CAAA=
immutable: true
kind: Secret
metadata:
  creationTimestamp: "2026-12-29T11:43:11Z"
  labels:
    state.trimtab.dev/app: held
    state.trimtab.dev/origin: release1
    state.trimtab.dev/source: src
    state.trimtab.dev/type: output
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:format: {}
        f:payload.gz: {}
      f:immutable: {}
      f:metadata:
        f:labels:
          .: {}
          f:state.trimtab.dev/app: {}
          f:state.trimtab.dev/origin: {}
          f:state.trimtab.dev/source: {}
          f:state.trimtab.dev/type: {}
      f:type: {}
    manager: trimtab
    operation: Update
    time: "2026-12-29T11:43:11Z"
  name: trimtab.output.held.28a37266ae.kn3pgth4fx
  namespace: release1-state
  uid: 62542a01-4ee2-4e2d-9b9e-b2864c376104
type: trimtab.dev/output
---
apiVersion: v1
data:
  format: MQ==
  payload.gz: H4sIAAAAAAAA/4xTPW8bPQze35/BWUic5R20FQFSoGiaoAXSIcjAk3i2aklURZ5Rw7j/Xkhnxx4coNPpESU+H9QdQAo5sAcoqBuwsKHowUDGRFLQEVioFAmF7sAA76jW4EnA5ilGA54KZS9P+bSxwyqX64fK6YQ3FN/XBdVtzn1CwvUZlTrlxgwG0HNRsCNGIQNhnbnSuR/GJnpBlWPkSZsXDYn6ElYC82wgYQ4jiQrY1wMUlqCB89HuLd7sMUXbDQ6/yPUeWMILVVmO7VrNo2KrbJuy2cA2ZA8W7jmPYf2IBQwkUjwdaxGCBVHcwzzP5kPe/z/mHVpKt539yPaFh+s8nB01Vad5Dui2PI5fQwoKdmVAKZWISq14eR9zZsWmSxoUzH7gPzdaQ1IcbjztbkX7ve464kBRFqXlnfeC2HFWDJnqEnafLNjl2zM+Ck4YMsxvBiqJYtVnjsHtwcI32lHtLVXjD3KcvXwalepDyEE25MGurgc6/Nsgj1E+t11RyvrCcUp0HzGk6+F2eOERnSORR+5/wit8J/Q/a1B6amEslniqjnpOlX5Py9s7gCjXJY+7z6E9i3l+m//7GwAA//+stbeThgMAAA==
immutable: true
kind: Secret
metadata:
  creationTimestamp: "2026-12-29T11:43:08Z"
  labels:
    state.trimtab.dev/app: held
    state.trimtab.dev/origin: release1
    state.trimtab.dev/source: src
    state.trimtab.dev/type: output
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:format: {}
        f:payload.gz: {}
      f:immutable: {}
      f:metadata:
        f:labels:
          .: {}
          f:state.trimtab.dev/app: {}
          f:state.trimtab.dev/origin: {}
          f:state.trimtab.dev/source: {}
          f:state.trimtab.dev/type: {}
      f:type: {}
    manager: trimtab
    operation: Update
    time: "2026-12-29T11:43:08Z"
  name: trimtab.output.held.28a37266ae.lu3ozppg4t
  namespace: release1-state
  uid: 633a4ec4-ad5d-4c67-851a-8fb7fad31cc9
type: trimtab.dev/output
---
apiVersion: v1
data:
  format: MQ==
  payload.gz: H4sIAAAAAAAA/0xQPU/FMBDb+RmeIz7WrEhsiI0FMRzNtT1evpRLK6Eq/x2lj9K32bHlnL1BMw+wGzLVGRbiPMMgUmDNNDAsCnsm5ScYpJVLEccKGxfvDRxnjk7f4vGwUtFb/FJSOPjM/h9nqsN85kig6WS5LLH/DANyKVfYkbyygUwxFT7zyPejr6wk79NSe5cqgXeIR0VrBoGijKxVYT825KRSJcW/ug90/0PB273g1zcPewZleeeiV9vaNUeVunKBxSQVzeAi0cHiOcVRplfKMAhc6XD2FY9NW2uf7e43AAD//2u3KRVwAQAA
immutable: true
kind: Secret
metadata:
  creationTimestamp: "2026-12-29T11:43:05Z"
  labels:
    state.trimtab.dev/app: idle
    state.trimtab.dev/origin: release1
    state.trimtab.dev/source: src
    state.trimtab.dev/type: output
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:format: {}
        f:payload.gz: {}
      f:immutable: {}
      f:metadata:
        f:labels:
          .: {}
          f:state.trimtab.dev/app: {}
          f:state.trimtab.dev/origin: {}
          f:state.trimtab.dev/source: {}
          f:state.trimtab.dev/type: {}
      f:type: {}
    manager: trimtab
    operation: Update
    time: "2026-12-29T11:43:05Z"
  name: trimtab.output.idle.1470836a16.jb326bhydn
  namespace: release1-state
  uid: 82780f1e-c31a-4604-8f6b-1cf3d8ef28e9
type: trimtab.dev/output
---
apiVersion: v1
data:
  format: MQ==
  payload.gz: H4sIAAAAAAAA/3yRMZMTMQyFe37Gqz0JNBRuYahg6GiYK7S7SmLOlj2WErjJ+L8z9t4m1+S2ktbS+6SnK7TwDH9FITvB4y9PcBBKrIVmhkflyKT8CQ75wrWGhRVezjE6LFxYFv0p248LVX0bf6s5bfmJ4y0uZPPprhMSHe9ZqWfpZDjQkovBHygqO4Sj5Mp3PYp95jWrOcZ8tr6KhcQjxEdFaw6JJBxYTeF/X1GyBgtZ1m33tHuhFP3Yb/rD85CgEn5x1bXq0t8WMuovz/A45rygOTwHWeDxJcshHH9QgUNio620u/hqaWvNPSJ/fkymUnQ/8K+or1xifkks9g7L3Y6qHHm2XHucuuXfaeKoK6fcZnMwTiWS8Sh8I0si2ajPPJqUZJnyv53VkIym3cKXvdroQ+fGB/LbPHMWoyBc10uMs69lfnjqtj0SBUF7av17ah/+BwAA//8jQ02NpwIAAA==
immutable: true
kind: Secret
metadata:
  creationTimestamp: "2026-12-29T11:43:05Z"
  labels:
    state.trimtab.dev/app: web
    state.trimtab.dev/origin: release1
    state.trimtab.dev/source: src
    state.trimtab.dev/type: output
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:format: {}
        f:payload.gz: {}
      f:immutable: {}
      f:metadata:
        f:labels:
          .: {}
          f:state.trimtab.dev/app: {}
          f:state.trimtab.dev/origin: {}
          f:state.trimtab.dev/source: {}
          f:state.trimtab.dev/type: {}
      f:type: {}
    manager: trimtab
    operation: Update
    time: "2026-12-29T11:43:05Z"
  name: trimtab.output.web.6b5662e989.byb7ong64a
  namespace: release1-state
  uid: de9bd8e7-4e18-44ec-b042-b757e80e441a
type: trimtab.dev/output
---
apiVersion: v1
data:
  format: MQ==
  payload.gz: H4sIAAAAAAAA/3yRMZMTMQyFe37Gqz0JNBRuYahg6GiYK7RrJTFnyx5LCdxk/N8Z794m1+S2ktbS+6SnK7TyDH9FJTvB4y9PcBDKrJVmhkfjxKT8CQ7lwq3FwAov55QcAleWoD9l+3Ghpm/jb63kLT9xusWVbD7ddWKm4z2r7SyDDAcKpRr8gZKyQzxKaXzXozRmXrNWUipnG6tYzLyE+Kjo3SGTxAOrKfzvK2rRaLHIuu2edi+Uk1/2m/7wvEhQjb+46Vp1GW+BjMbLMzwmCugOz1ECPL4UOcTjD6pwyGy0VQ4TXx3tvbtH4M+PwVSr7hf6K+or11ReMou9w3K3myonnq20Eefh+HeaOOnKqbfZHIxzTWS8FL6RJZFiNGZempQkTOXfzlrMRtMu8GWvtvRhcNMD+W2euYhRFG7rIZarr2V+WOq2NTJFQX/q43vqH/4HAAD//5HW9/ulAgAA
immutable: true
kind: Secret
metadata:
  creationTimestamp: "2026-12-29T11:43:12Z"
  labels:
    state.trimtab.dev/app: web
    state.trimtab.dev/origin: release1
    state.trimtab.dev/source: src
    state.trimtab.dev/type: output
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:format: {}
        f:payload.gz: {}
      f:immutable: {}
      f:metadata:
        f:labels:
          .: {}
          f:state.trimtab.dev/app: {}
          f:state.trimtab.dev/origin: {}
          f:state.trimtab.dev/source: {}
          f:state.trimtab.dev/type: {}
      f:type: {}
    manager: trimtab
    operation: Update
    time: "2026-12-29T11:43:12Z"
  name: trimtab.output.web.6b5662e989.fa6qiiq5ii
  namespace: release1-state
  uid: ed41764c-7728-4300-ae07-e6851e01e03f
type: trimtab.dev/output
---
apiVersion: v1
data:
  password: QXpaU3lvcHVQa01Gc0x3TlhMZmxzY3hl
kind: Secret
metadata:
  creationTimestamp: "2026-12-29T11:43:10Z"
  labels:
    trimtab.dev/app: db
    trimtab.dev/origin: release1
    trimtab.dev/source: src
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:password: {}
      f:metadata:
        f:labels:
          f:trimtab.dev/app: {}
          f:trimtab.dev/origin: {}
          f:trimtab.dev/source: {}
    manager: trimtab
    operation: Apply
    time: "2026-12-29T11:43:10Z"
  name: password
  namespace: release1
  uid: 12617e8e-10ac-4c0e-8edb-236529f1f5e6
type: Opaque
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    pv.kubernetes.io/bind-completed: "yes"
    pv.kubernetes.io/bound-by-controller: "yes"
  creationTimestamp: "2026-12-29T11:43:07Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    trimtab.dev/app: held
    trimtab.dev/origin: release1
    trimtab.dev/source: src
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          f:trimtab.dev/app: {}
          f:trimtab.dev/origin: {}
          f:trimtab.dev/source: {}
      f:spec:
        f:accessModes: {}
        f:resources:
          f:requests:
            f:storage: {}
    manager: trimtab
    operation: Apply
    time: "2026-12-29T11:43:07Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:pv.kubernetes.io/bind-completed: {}
          f:pv.kubernetes.io/bound-by-controller: {}
      f:spec:
        f:volumeName: {}
    manager: kube-controller-manager
    operation: Update
    time: "2026-12-29T11:43:08Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:accessModes: {}
        f:capacity:
          .: {}
          f:storage: {}
        f:phase: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-29T11:43:09Z"
  name: data
  namespace: release1
  uid: 5b8d9223-e94d-4c6f-bc53-e04629c2368d
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
  volumeName: pvc-5b8d9223-e94d-4c6f-bc53-e04629c2368d
status:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 1Gi
  phase: Bound
---
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    trimtab.dev/run: change-1-147bc403ce266c63307e4b98
  creationTimestamp: "2026-12-29T11:43:05Z"
  generation: 1
  labels:
    trimtab.dev/app: db
    trimtab.dev/origin: release1
    trimtab.dev/source: src
  managedFields:
  - apiVersion: batch/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:helm.sh/hook: {}
          f:trimtab.dev/run: {}
        f:labels:
          f:trimtab.dev/app: {}
          f:trimtab.dev/origin: {}
          f:trimtab.dev/source: {}
      f:spec:
        f:backoffLimit: {}
        f:template:
          f:metadata:
            f:annotations:
              f:sandbox.trimtab.dev/state: {}
            f:labels:
              f:app: {}
          f:spec:
            f:containers:
              k:{"name":"main"}:
                .: {}
                f:image: {}
                f:name: {}
            f:restartPolicy: {}
    manager: trimtab
    operation: Apply
    time: "2026-12-29T11:43:05Z"
  - apiVersion: batch/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:completionTime: {}
        f:conditions: {}
        f:ready: {}
        f:startTime: {}
        f:succeeded: {}
        f:terminating: {}
        f:uncountedTerminatedPods: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-29T11:43:08Z"
  name: migrate
  namespace: release1
  uid: afe67616-45c7-4d80-9137-db4c6410ffd2
spec:
  backoffLimit: 0
  completionMode: NonIndexed
  completions: 1
  manualSelector: false
  parallelism: 1
  podReplacementPolicy: TerminatingOrFailed
  selector:
    matchLabels:
      batch.kubernetes.io/controller-uid: afe67616-45c7-4d80-9137-db4c6410ffd2
  suspend: false
  template:
    metadata:
      annotations:
        sandbox.trimtab.dev/state: ""
      labels:
        app: migrate
        batch.kubernetes.io/controller-uid: afe67616-45c7-4d80-9137-db4c6410ffd2
        batch.kubernetes.io/job-name: migrate
        controller-uid: afe67616-45c7-4d80-9137-db4c6410ffd2
        job-name: migrate
    spec:
      containers:
      - image: image:1
        imagePullPolicy: IfNotPresent
        name: main
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Never
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  completionTime: "2026-12-29T11:43:07Z"
  conditions:
  - lastProbeTime: "2026-12-29T11:43:07Z"
    lastTransitionTime: "2026-12-29T11:43:07Z"
    message: Reached expected number of succeeded pods
    reason: CompletionsReached
    status: "True"
    type: SuccessCriteriaMet
  - lastProbeTime: "2026-12-29T11:43:07Z"
    lastTransitionTime: "2026-12-29T11:43:07Z"
    message: Reached expected number of succeeded pods
    reason: CompletionsReached
    status: "True"
    type: Complete
  ready: 0
  startTime: "2026-12-29T11:43:05Z"
  succeeded: 1
  terminating: 0
  uncountedTerminatedPods: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
  creationTimestamp: "2026-12-29T11:43:10Z"
  generation: 1
  labels:
    trimtab.dev/app: db
    trimtab.dev/origin: release1
    trimtab.dev/source: src
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          f:trimtab.dev/app: {}
          f:trimtab.dev/origin: {}
          f:trimtab.dev/source: {}
      f:spec:
        f:selector: {}
        f:template:
          f:metadata:
            f:annotations:
              f:sandbox.trimtab.dev/state: {}
            f:labels:
              f:app: {}
          f:spec:
            f:containers:
              k:{"name":"main"}:
                .: {}
                f:envFrom: {}
                f:image: {}
                f:name: {}
    manager: trimtab
    operation: Apply
    time: "2026-12-29T11:43:10Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:deployment.kubernetes.io/revision: {}
      f:status:
        f:availableReplicas: {}
        f:conditions:
          .: {}
          k:{"type":"Available"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Progressing"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:readyReplicas: {}
        f:replicas: {}
        f:updatedReplicas: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-29T11:43:11Z"
  name: db
  namespace: release1
  uid: 4f9d3f77-7f27-4a2c-9428-406947d1cef2
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: db
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      annotations:
        sandbox.trimtab.dev/state: ""
      labels:
        app: db
    spec:
      containers:
      - envFrom:
        - secretRef:
            name: password
        image: image:1
        imagePullPolicy: IfNotPresent
        name: main
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 1
  conditions:
  - lastTransitionTime: "2026-12-29T11:43:11Z"
    lastUpdateTime: "2026-12-29T11:43:11Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-29T11:43:10Z"
    lastUpdateTime: "2026-12-29T11:43:11Z"
    message: ReplicaSet "db-58bbf45cf" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "3"
  creationTimestamp: "2026-12-29T11:43:05Z"
  generation: 3
  labels:
    trimtab.dev/app: web
    trimtab.dev/origin: release1
    trimtab.dev/source: src
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          f:trimtab.dev/app: {}
          f:trimtab.dev/origin: {}
          f:trimtab.dev/source: {}
      f:spec:
        f:selector: {}
        f:template:
          f:metadata:
            f:annotations:
              f:sandbox.trimtab.dev/state: {}
            f:labels:
              f:app: {}
          f:spec:
            f:containers:
              k:{"name":"main"}:
                .: {}
                f:image: {}
                f:name: {}
    manager: trimtab
    operation: Apply
    time: "2026-12-29T11:43:19Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:deployment.kubernetes.io/revision: {}
      f:status:
        f:availableReplicas: {}
        f:conditions:
          .: {}
          k:{"type":"Available"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Progressing"}:
            .: {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:readyReplicas: {}
        f:replicas: {}
        f:updatedReplicas: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-29T11:43:21Z"
  name: web
  namespace: release1
  uid: d05721d9-35d8-47b2-b56e-734fa4cebb50
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: web
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      annotations:
        sandbox.trimtab.dev/state: ""
      labels:
        app: web
    spec:
      containers:
      - image: web:good
        imagePullPolicy: IfNotPresent
        name: main
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 1
  conditions:
  - lastTransitionTime: "2026-12-29T11:43:08Z"
    lastUpdateTime: "2026-12-29T11:43:08Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-29T11:43:05Z"
    lastUpdateTime: "2026-12-29T11:43:21Z"
    message: ReplicaSet "web-69f9bc8d8d" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 3
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
