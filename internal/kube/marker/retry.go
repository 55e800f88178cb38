package marker

// RetryAnnotation is changed on a workload to have its controller try again to create its pods.
const RetryAnnotation = "trimtab.dev/retry"
