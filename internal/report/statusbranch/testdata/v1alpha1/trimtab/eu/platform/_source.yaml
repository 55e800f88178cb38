apiVersion: trimtab.dev/v1alpha1
health: Unknown
kind: SourceStatus
message: 'trimtab.yaml:7: unknown field "spec.name_space"'
phase: Failed
revision: 89e6c98d92887913cadf06b2adb97f26cde4849b
