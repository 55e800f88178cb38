---
{"apiVersion":"v1","kind":"Secret","metadata":{"name":"db"},"stringData":{"ann":"ann:$2a$10$VNyTzgI.vdgx4YT50yItAuG83Usacfhq2026HXXy4wTRraxEWqjmS","bob":"bob:$2a$10$IQdPoAdSgz95Mws2ctmno.CN6i/ZJb2kEUkHbAqKQ/JX8fwVeGv6m","password":"P9RDjzRMwcrjAH3H","token":"LAXFoWXXRmFq"}}
---
{"apiVersion":"v1","data":{"at":"1798544243","checksum":"2ef9fcaa9629fe9c45936fc9632a02afb2cdcd2f91b4dbd53b760e7c0d02145f","roll":"dc76bc01-b785-4112-876e-f9cc2c757409"},"kind":"ConfigMap","metadata":{"name":"db"}}
