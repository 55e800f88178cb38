Canary.flagger.app:
  - want: healthy
    status: {phase: Succeeded}
  - want: paused
    spec: {suspend: true}
    status: {phase: Progressing}
  - want: 'progressing: Initializing'
    status: {phase: Initializing}
  - want: 'running: Progressing'
    status: {phase: Progressing}
  - want: 'waiting: WaitingPromotion'
    status: {phase: WaitingPromotion}
  - want: 'failing: analysis failed'
    status: {phase: Failed, conditions: ["Promoted=False Failed Canary analysis failed"]}
