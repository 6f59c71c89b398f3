cases:
  - name: spaces calls evenly and refuses those that would wait too long
    rule: { limits: [{ algorithm: leaky-bucket, rate: 10/s, maxWait: 300ms }] }
    steps:
      - { do: permit, expect: { allowed: true, decidedAt: 0 } }
      - { do: permit, expect: { allowed: true, decidedAt: 100 } }
      - { do: permit, expect: { allowed: true, decidedAt: 200 } }
      - { do: permit, expect: { allowed: true, decidedAt: 300 } }
      - { do: permit, expect: { allowed: false, reason: limited, decidedAt: 0 } }
      - { at: 150, do: permit, expect: { allowed: true, decidedAt: 400 } }

  - name: saves nothing up while idle
    rule: { limits: [{ algorithm: leaky-bucket, rate: 10/s }] }
    steps:
      - { do: permit, expect: { allowed: true, decidedAt: 0 } }
      - { at: 5000, do: permit, expect: { allowed: true, decidedAt: 5000 } }
      - { do: permit, expect: { allowed: true, decidedAt: 5100 } }

  - name: lets a costly call delay the next
    rule: { limits: [{ algorithm: leaky-bucket, rate: 10/s }] }
    steps:
      - { do: permit, cost: 5, expect: { allowed: true, decidedAt: 0 } }
      - { do: permit, expect: { allowed: true, decidedAt: 500 } }

  - name: refuses a caller that cannot wait until its turn has come
    rule: { limits: [{ algorithm: leaky-bucket, rate: 10/s }] }
    steps:
      - { do: tryAcquire, expect: { allowed: true } }
      - { at: 30, do: tryAcquire, expect: { allowed: false, reason: limited, retryAfterMs: 70 } }
      - { at: 100, do: tryAcquire, expect: { allowed: true } }

  - name: admits one call and refuses one that would wait an hour
    sidecar: true
    rule: { limits: [{ algorithm: leaky-bucket, rate: 1/h }] }
    steps:
      - { do: permit, expect: { allowed: true } }
      - { do: permit, expect: { allowed: false, reason: limited } }
