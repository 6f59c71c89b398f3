cases:
  - name: admits max calls at once
    sidecar: true
    rule: { limits: [{ algorithm: concurrency, max: 2 }] }
    steps:
      - { do: permit, id: a, expect: { allowed: true } }
      - { do: permit, id: b, expect: { allowed: true } }
      - { do: permit, expect: { allowed: false, reason: limited } }
      - { do: settle, id: a, outcome: failure }
      - { do: permit, id: c, expect: { allowed: true } }
      - { do: permit, expect: { allowed: false, reason: limited } }

  - name: queues calls in order, up to queue
    rule: { limits: [{ algorithm: concurrency, max: 1, queue: 2 }] }
    steps:
      - { do: permit, id: a, expect: { allowed: true } }
      - { do: permit, id: b, expect: { allowed: true, decidedAt: 100 } }
      - { do: permit, id: c, expect: { allowed: true, decidedAt: 250 } }
      - { do: permit, expect: { allowed: false, reason: limited, decidedAt: 0 } }
      - { at: 100, do: settle, id: a, outcome: success }
      - { at: 250, do: settle, id: b, outcome: success }

  - name: refuses a queued call after maxWait
    rule: { limits: [{ algorithm: concurrency, max: 1, queue: 1, maxWait: 200ms }] }
    steps:
      - { do: permit, id: a, expect: { allowed: true } }
      - { at: 50, do: permit, expect: { allowed: false, reason: limited, decidedAt: 250 } }

  - name: serves critical calls first, and lets one take the last place in a full queue
    rule: { limits: [{ algorithm: concurrency, max: 1, queue: 2 }] }
    steps:
      - { do: permit, id: a, expect: { allowed: true } }
      - { do: permit, id: b, expect: { allowed: true, decidedAt: 200 } }
      - { do: permit, expect: { allowed: false, reason: limited, decidedAt: 10 } }
      - { at: 10, do: permit, id: d, priority: critical, expect: { allowed: true, decidedAt: 100 } }
      - { at: 100, do: settle, id: a, outcome: success }
      - { at: 200, do: settle, id: d, outcome: success }

  - name: never queues a sheddable call
    sidecar: true
    rule: { limits: [{ algorithm: concurrency, max: 1, queue: 5 }] }
    steps:
      - { do: permit, id: a, expect: { allowed: true } }
      - { do: permit, priority: sheddable, expect: { allowed: false, reason: limited } }

  - name: gives each value its own slots
    sidecar: true
    rule: { limits: [{ algorithm: concurrency, max: 1, by: userId, exceptions: [{ value: big, max: 2 }] }] }
    steps:
      - { do: permit, attributes: { userId: a }, expect: { allowed: true } }
      - { do: permit, attributes: { userId: a }, expect: { allowed: false, reason: limited } }
      - { do: permit, times: 2, attributes: { userId: big }, expect: { allowed: true } }
      - { do: permit, attributes: { userId: big }, expect: { allowed: false, reason: limited } }

  - name: keeps running calls counted when max changes
    sidecar: true
    rule: { limits: [{ algorithm: concurrency, max: 2 }] }
    steps:
      - { do: permit, id: a, expect: { allowed: true } }
      - { do: permit, id: b, expect: { allowed: true } }
      - { do: apply, rule: { limits: [{ algorithm: concurrency, max: 1 }] } }
      - { do: settle, id: a, outcome: success }
      - { do: permit, expect: { allowed: false, reason: limited } }
      - { do: settle, id: b, outcome: success }
      - { do: permit, expect: { allowed: true } }

  - name: holds no slot for tryAcquire, and refuses it while full
    sidecar: true
    rule: { limits: [{ algorithm: concurrency, max: 1 }] }
    steps:
      - { do: tryAcquire, times: 3, expect: { allowed: true } }
      - { do: permit, id: a, expect: { allowed: true } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited } }

  - name: frees the slot of a call that fails
    rule: { limits: [{ algorithm: concurrency, max: 1 }] }
    steps:
      - { do: run, tries: [{ fails: error }], times: 3, expect: { outcome: error } }

  - name: frees the place of a queued call that is cancelled
    rule: { limits: [{ algorithm: concurrency, max: 1, queue: 1 }] }
    steps:
      - { do: run, tries: [{ afterMs: 500 }] }
      - { do: run, id: a, expect: { outcome: cancelled, tries: 0, decidedAt: 100 } }
      - { at: 100, do: cancel, id: a }
      - { do: run, expect: { outcome: real, triesAt: [500] } }

  - name: lets queued calls go ahead when the limit is removed
    rule: { limits: [{ algorithm: concurrency, max: 1, queue: 1 }] }
    steps:
      - { do: run, tries: [{ hangs: true }] }
      - { do: run, expect: { outcome: real, triesAt: [100] } }
      - { at: 100, do: apply, rule: {} }

  - name: refuses a queued call whose key was killed while it waited, and frees its slot
    rule: { limits: [{ algorithm: concurrency, max: 1, queue: 1 }] }
    steps:
      - { do: run, tries: [{ afterMs: 500 }] }
      - { do: run, expect: { outcome: degraded, tries: 0 } }
      - { at: 100, do: apply, percent: 100 }
      - { at: 600, do: apply, percent: 0 }
      - { do: run, expect: { outcome: real, triesAt: [600] } }
