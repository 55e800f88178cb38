# trimtab apply examples/sops --age-key-file examples/sops/example.agekey
resources: [secret.yaml]
secretGenerator:
  - name: mail
    envs: [mail.env]
