cases:
  - name: admits its burst and then refuses
    sidecar: true
    rule: { limits: [{ rate: 3/h }] }
    steps:
      - { do: tryAcquire, expect: { allowed: true, remaining: 2 } }
      - { do: tryAcquire, expect: { allowed: true, remaining: 1 } }
      - { do: tryAcquire, expect: { allowed: true, remaining: 0 } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited } }

  - name: refills evenly, up to the burst
    rule: { limits: [{ rate: 10/s, burst: 2 }] }
    steps:
      - { do: tryAcquire, times: 2, expect: { allowed: true } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited, retryAfterMs: 100 } }
      - { at: 60, do: tryAcquire, expect: { allowed: false, reason: limited, retryAfterMs: 40 } }
      - { at: 100, do: tryAcquire, expect: { allowed: true, remaining: 0 } }
      - { at: 5000, do: tryAcquire, expect: { allowed: true, remaining: 1 } }
      - { do: tryAcquire, expect: { allowed: true, remaining: 0 } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited, retryAfterMs: 100 } }

  - name: accumulates a fractional rate
    rule: { limits: [{ rate: 0.5/s }] }
    steps:
      - { do: tryAcquire, expect: { allowed: true } }
      - { at: 1000, do: tryAcquire, expect: { allowed: false, reason: limited, retryAfterMs: 1000 } }
      - { at: 2000, do: tryAcquire, expect: { allowed: true } }

  - name: refuses all at a rate of zero, whatever the burst
    sidecar: true
    rule: { limits: [{ rate: 0/s, burst: 5 }] }
    steps:
      - { do: tryAcquire, expect: { allowed: false, reason: limited } }

  - name: spends the cost of a call, or else of the limit
    sidecar: true
    rule: { limits: [{ rate: 10/h, cost: 2 }] }
    steps:
      - { do: tryAcquire, expect: { allowed: true, remaining: 8 } }
      - { do: tryAcquire, cost: 5, expect: { allowed: true, remaining: 3 } }
      - { do: tryAcquire, cost: 4, expect: { allowed: false, reason: limited } }
      - { do: tryAcquire, cost: 3, expect: { allowed: true, remaining: 0 } }

  - name: refuses a cost above the burst and spends nothing
    sidecar: true
    rule: { limits: [{ rate: 5/h }] }
    steps:
      - { do: tryAcquire, cost: 6, expect: { allowed: false, reason: limited } }
      - { do: tryAcquire, cost: 5, expect: { allowed: true, remaining: 0 } }

  - name: starts cold at a third and is whole after the warm-up
    rule: { limits: [{ rate: 30/s, warmUp: 10s }] }
    steps:
      - { do: tryAcquire, times: 10, expect: { allowed: true } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited, retryAfterMs: 100 } }
      - { at: 5000, do: tryAcquire, times: 20, expect: { allowed: true } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited, retryAfterMs: 50 } }
      - { at: 10000, do: tryAcquire, times: 30, expect: { allowed: true } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited } }
      - { at: 20000, do: tryAcquire, times: 10, expect: { allowed: true } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited } }

  - name: keeps what is used when the rate is raised
    sidecar: true
    rule: { limits: [{ rate: 5/h }] }
    steps:
      - { do: tryAcquire, times: 5, expect: { allowed: true } }
      - { do: apply, rule: { limits: [{ rate: 5/h }] } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited } }
      - { do: apply, rule: { limits: [{ rate: 8/h }] } }
      - { do: tryAcquire, times: 3, expect: { allowed: true } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited } }

  - name: is empty, and not in debt, when the rate is lowered
    rule: { limits: [{ rate: 100/s }] }
    steps:
      - { do: tryAcquire, times: 100, expect: { allowed: true } }
      - { do: apply, rule: { limits: [{ rate: 1/s }] } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited, retryAfterMs: 1000 } }
      - { at: 1000, do: tryAcquire, expect: { allowed: true } }
