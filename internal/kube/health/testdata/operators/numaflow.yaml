Pipeline.numaflow.numaproj.io:
  - want: healthy
    status: {phase: Running, conditions: ["Deployed=True", "VerticesHealthy=True"]}
  - want: paused
    spec: {lifecycle: {desiredPhase: Paused}}
    status: {phase: Paused}
  - want: 'progressing: Pausing'
    spec: {lifecycle: {desiredPhase: Paused}}
    status: {phase: Pausing}
  - want: 'progressing: Progressing'
    status: {phase: Running, conditions: ["VerticesHealthy=False Progressing"]}
  - want: 'failing: no source'
    status: {phase: Failed, message: no source}

MonoVertex.numaflow.numaproj.io:
  - want: 'failing: PodCrashLoopBackOff'
    status: {phase: Running, conditions: ["PodsHealthy=False PodCrashLoopBackOff"]}
  - want: 'failing: PodRecentRestart'
    status: {phase: Running, conditions: ["PodsHealthy=False PodRecentRestart"]}
