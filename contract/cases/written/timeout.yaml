cases:
  - name: answers at the timeout, and cancels the call
    rule: { timeout: 300ms }
    steps:
      - { do: run, tries: [{ afterMs: 299 }], expect: { outcome: real, decidedAt: 299, cancelled: false } }
      - do: run
        tries: [{ afterMs: 1000 }]
        fallback: { value: spare }
        expect: { outcome: timeout, value: spare, decidedAt: 300, cancelled: true }
      - { at: 100, do: run, tries: [{ hangs: true }], expect: { outcome: timeout, thrown: true, decidedAt: 400 } }

  - name: falls back once for a call that fails after its timeout
    rule: { timeout: 300ms }
    steps:
      - do: run
        tries: [{ afterMs: 500, fails: error }]
        fallback: { value: spare }
        expect: { outcome: timeout, fallbacksRun: 1 }

  - name: leaves a running call the timeout that it began with
    rule: { timeout: 1s }
    steps:
      - { do: run, tries: [{ hangs: true }], expect: { outcome: timeout, decidedAt: 1000 } }
      - { at: 50, do: apply, rule: { timeout: 100ms } }
      - { do: run, tries: [{ hangs: true }], expect: { outcome: timeout, decidedAt: 150 } }

  - name: keeps the last good timeout when the guards cannot be read
    rule: { timeout: 300ms }
    steps:
      - { do: apply, guards: { timeout: { afterMs: soon } } }
      - { do: run, tries: [{ hangs: true }], expect: { outcome: timeout, decidedAt: 300 } }

  - name: ends a call that its caller cancels, with no fallback
    rule: { timeout: 1s }
    steps:
      - do: run
        id: a
        tries: [{ hangs: true }]
        fallback: { value: spare }
        expect: { outcome: cancelled, decidedAt: 100, cancelled: true, fallbacksRun: 0 }
      - { at: 100, do: cancel, id: a }

  - name: counts a timeout as a failure of the dependency
    rule: { timeout: 100ms, breaker: { consecutiveFailures: 1 } }
    steps:
      - { do: run, tries: [{ hangs: true }] }
      - { at: 101, do: run, expect: { outcome: open } }

  - name: starts after the wait in a queue
    rule: { timeout: 300ms, limits: [{ algorithm: concurrency, max: 1, queue: 1 }] }
    steps:
      - { do: run, tries: [{ afterMs: 200 }] }
      - { do: run, tries: [{ afterMs: 250 }], expect: { outcome: real, triesAt: [200], decidedAt: 450 } }

  - name: keeps the slot of a timed-out call while it runs on
    rule: { timeout: 100ms, limits: [{ algorithm: concurrency, max: 1 }] }
    steps:
      - { do: run, tries: [{ afterMs: 500 }], expect: { outcome: timeout } }
      - { at: 499, do: run, expect: { outcome: limited } }
      - { at: 501, do: run, expect: { outcome: real } }

  - name: takes back the slot of a call that never ends, after 50 timeouts more
    rule: { timeout: 100ms, limits: [{ algorithm: concurrency, max: 1 }] }
    steps:
      - { do: run, tries: [{ hangs: true }] }
      - { at: 5099, do: run, expect: { outcome: limited } }
      - { at: 5101, do: run, expect: { outcome: real } }
