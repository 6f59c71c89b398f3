cases:
  - name: admits its count
    sidecar: true
    rule: { limits: [{ algorithm: fixed-window, rate: 2/h }] }
    steps:
      - { do: tryAcquire, expect: { allowed: true, remaining: 1 } }
      - { do: tryAcquire, expect: { allowed: true, remaining: 0 } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited } }

  - name: opens at the first call and forgets all one period later
    rule: { limits: [{ algorithm: fixed-window, rate: 2/s }] }
    steps:
      - { at: 300, do: tryAcquire, expect: { allowed: true } }
      - { at: 1200, do: tryAcquire, expect: { allowed: true } }
      - { at: 1250, do: tryAcquire, expect: { allowed: false, reason: limited, retryAfterMs: 50 } }
      - { at: 1300, do: tryAcquire, expect: { allowed: true, remaining: 1 } }
      - { do: tryAcquire, expect: { allowed: true, remaining: 0 } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited, retryAfterMs: 1000 } }

  - name: stretches a fractional count over a longer period
    rule: { limits: [{ algorithm: fixed-window, rate: 0.5/s }] }
    steps:
      - { do: tryAcquire, expect: { allowed: true } }
      - { at: 1500, do: tryAcquire, expect: { allowed: false, reason: limited, retryAfterMs: 500 } }
      - { at: 2000, do: tryAcquire, expect: { allowed: true } }

  - name: keeps its count when the rate is raised
    sidecar: true
    rule: { limits: [{ algorithm: fixed-window, rate: 2/h }] }
    steps:
      - { do: tryAcquire, times: 2, expect: { allowed: true } }
      - { do: apply, rule: { limits: [{ algorithm: fixed-window, rate: 3/h }] } }
      - { do: tryAcquire, expect: { allowed: true, remaining: 0 } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited } }
