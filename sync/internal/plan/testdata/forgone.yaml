case: A Service that has been applied with the port keeps it, even while it is missing
before:
  - {web: {objects: [{kind: Service, name: web, spec: {ports: [{nodePort: 30001}]}}]}, shop: {objects: [{kind: Service, name: shop, spec: {ports: [{nodePort: 30002}]}}]}}
  - {web: {objects: [{kind: Service, name: web, spec: {ports: [{nodePort: 30002}]}}]}, shop: {objects: [{kind: Service, name: shop, spec: {ports: [{nodePort: 30001}]}}]}}
rolledBack: web
expect: |
  Service/web/shop
---
case: One that only wants it comes after the rollback
before:
  - {web: {objects: [{kind: Service, name: web, spec: {ports: [{nodePort: 30001}]}}]}, shop: {objects: [{kind: Service, name: shop, spec: {ports: [{nodePort: 30002}]}}]}}
source:
  {web: {objects: [{kind: Service, name: web, spec: {ports: [{nodePort: 30002}]}}]}, shop: {objects: [{kind: Service, name: shop, spec: {ports: [{nodePort: 30001}]}}]}}
rolledBack: web
expect: |
  nobody
---
case: One outside the source keeps it
before:
  - {web: {objects: [{kind: Service, name: web, spec: {ports: [{nodePort: 30001}]}}]}, shop: {objects: [{kind: Service, name: shop, spec: {ports: [{nodePort: 30002}]}}]}}
  - {web: {objects: [{kind: Service, name: web, spec: {ports: [{nodePort: 30003}]}}]}, shop: {objects: [{kind: Service, name: shop, spec: {ports: [{nodePort: 30002}]}}]}}
rolledBack: web
given: {holder: stranger}
expect: |
  Service/web/stranger
---
case: One whose change has not begun keeps it
before:
  - {web: {objects: [{kind: Service, name: web, spec: {ports: [{nodePort: 30001}]}}]}, shop: {objects: [{kind: Service, name: shop, spec: {ports: [{nodePort: 30002}]}}]}}
  - {web: {objects: [{kind: Service, name: web, spec: {ports: [{nodePort: 30002}]}}]}, shop: {objects: [{kind: Service, name: shop, spec: {ports: [{nodePort: 30001}]}}]}}
source:
  {web: {objects: [{kind: Service, name: web, spec: {ports: [{nodePort: 30002}]}}]}, shop: {objects: [{kind: Service, name: shop, spec: {ports: [{nodePort: 30002}]}}]}}
rolledBack: web
given: {holder: shop}
expect: |
  Service/web/shop
---
case: One that is waiting to swap back gives way
before:
  - {web: {objects: [{kind: Service, name: web, spec: {ports: [{nodePort: 30001}]}}]}, shop: {objects: [{kind: Service, name: shop, spec: {ports: [{nodePort: 30002}]}}]}}
  - {web: {objects: [{kind: Service, name: web, spec: {ports: [{nodePort: 30002}]}}]}, shop: {objects: [{kind: Service, name: shop, spec: {ports: [{nodePort: 30001}]}}]}}
source:
  {web: {objects: [{kind: Service, name: web, spec: {ports: [{nodePort: 30002}]}}]}, shop: {objects: [{kind: Service, name: shop, spec: {ports: [{nodePort: 30002}]}}]}}
rolledBack: web
given: {holder: shop, waits: true}
expect: |
  nobody
---
case: It does not once its App is suspended
before:
  - {web: {objects: [{kind: Service, name: web, spec: {ports: [{nodePort: 30001}]}}]}, shop: {objects: [{kind: Service, name: shop, spec: {ports: [{nodePort: 30002}]}}]}}
  - {web: {objects: [{kind: Service, name: web, spec: {ports: [{nodePort: 30002}]}}]}, shop: {objects: [{kind: Service, name: shop, spec: {ports: [{nodePort: 30001}]}}]}}
source:
  {web: {objects: [{kind: Service, name: web, spec: {ports: [{nodePort: 30002}]}}]}, shop: {objects: [{kind: Service, name: shop, spec: {ports: [{nodePort: 30002}]}}]}}
rolledBack: web
records: {shop: {status: {phase: Suspended}}}
given: {holder: shop, waits: true}
expect: |
  Service/web/shop
---
case: One that the rollback prunes gives way
before:
  - {web: {objects: [{kind: Service, name: web, spec: {ports: [{nodePort: 30001}]}}]}}
  - {web: {objects: [{kind: Service, name: next, spec: {ports: [{nodePort: 30001}]}}]}}
rolledBack: web
given: {holder: next}
expect: |
  nobody
