cases:
  - name: admits its count
    sidecar: true
    rule: { limits: [{ algorithm: sliding-window, rate: 2/h }] }
    steps:
      - { do: tryAcquire, expect: { allowed: true, remaining: 1 } }
      - { do: tryAcquire, expect: { allowed: true, remaining: 0 } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited } }

  - name: forgets everything one period after the last call
    rule: { limits: [{ algorithm: sliding-window, rate: 3/s }] }
    steps:
      - { do: tryAcquire, times: 3, expect: { allowed: true } }
      - { at: 999, do: tryAcquire, expect: { allowed: false, reason: limited, retryAfterMs: 1 } }
      - { at: 1000, do: tryAcquire, times: 3, expect: { allowed: true } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited, retryAfterMs: 1000 } }

  - name: allows no double burst at the edge of a period
    rule: { limits: [{ algorithm: sliding-window, rate: 4/s }] }
    steps:
      - { do: tryAcquire, expect: { allowed: true } }
      - { at: 900, do: tryAcquire, times: 3, expect: { allowed: true } }
      - { at: 1005, do: tryAcquire, expect: { allowed: false, reason: limited, retryAfterMs: 5 } }
      - { at: 1010, do: tryAcquire, expect: { allowed: true, remaining: 0 } }
      - { at: 1100, do: tryAcquire, expect: { allowed: false, reason: limited } }
      - { at: 1899, do: tryAcquire, expect: { allowed: false, reason: limited } }
      - { at: 1910, do: tryAcquire, times: 3, expect: { allowed: true } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited } }

  - name: counts each value in tenths of the period
    rule: { limits: [{ algorithm: sliding-window, rate: 2/s, by: userId }] }
    steps:
      - { do: tryAcquire, attributes: { userId: a }, expect: { allowed: true } }
      - { at: 500, do: tryAcquire, attributes: { userId: a }, expect: { allowed: true } }
      - {
          at: 1000,
          do: tryAcquire,
          attributes: { userId: a },
          expect: { allowed: false, reason: limited, retryAfterMs: 100 },
        }
      - { at: 1100, do: tryAcquire, attributes: { userId: a }, expect: { allowed: true, remaining: 0 } }
