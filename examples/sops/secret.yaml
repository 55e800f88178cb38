apiVersion: v1
kind: Secret
metadata:
    name: database
stringData:
    password: ENC[AES256_GCM,data:iJ2cD4WG4n1WxmRgjVj7,iv:MXKAy3NKaCkJdYqxbHtsV4Ncd+eCsNY9ifei21hCuaM=,tag:xf4/D1ujnVWQuEInGc3gjQ==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBoeHIrUU03bk05VTcxaUkz
            V2FjNTZmcmlTdmd1MVlGM2dqcHJnNlM3bEJjCk4xL2VPQW8relYzTG1IZDRtQkZV
            UHVSK3JFOUFqb1BjaWdOdGV1OTFnRXcKLS0tIG5ORGY1cmhPbUJNaXp5YkhZNmpF
            ZjZtZ3ErSnI5SlR1Q1JHOFNCYVpuQTQKkUOgEfs9+NGSndwWdMz3uLMbhyk1ZUSV
            9jXxMKDYzK96tjKTY5l4g9xnmFjAEWawyx16W+9VBDIGrYgUXtrWcw==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1yedzq03rc03yn66f438qsalc95jnnylhe6y4fxpj9k8s4kgwzqrsefthl6
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-25T14:14:23Z"
    mac: ENC[AES256_GCM,data:q9tH1g+LF/jWTm+tpITDU5B/jo4WfxLfXJEaFeCqrCwiCBveo46bdTJg8ig+zp/hRP3lgoQTt4snaZCcaSRFA5cnhzW6+FrrfOY5coxa8RtiKLkL6AepyRGRjOn3/0IVgfvSt1fMV3N3s2M+tzQPRck1M+k5s79XVpXFm3TBrVI=,iv:ox79S2UNeKDj5JrWc6DS4Nt+x4pzs4HnxXACN6Dcrf8=,tag:SD99b9B1JNE/aX5EaiJvRg==,type:str]
    version: 3.13.1
