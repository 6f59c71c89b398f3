cases:
  - name: opens at the error rate, once it has minCalls
    sidecar: true
    rule: { breaker: { errorRate: 50%, minCalls: 4, window: 1h, openFor: 1h } }
    steps:
      - { do: permit, id: c0, expect: { allowed: true } }
      - { do: settle, id: c0, outcome: failure }
      - { do: permit, id: c1, expect: { allowed: true } }
      - { do: settle, id: c1, outcome: failure }
      - { do: permit, id: c2, expect: { allowed: true } }
      - { do: settle, id: c2, outcome: success }
      - { do: permit, id: c3, expect: { allowed: true } }
      - { do: settle, id: c3, outcome: success }
      - { do: permit, expect: { allowed: false, reason: open } }
      - { do: tryAcquire, expect: { allowed: false, reason: open } }

  - name: opens at a count of errors
    sidecar: true
    rule: { breaker: { errorCount: 2, window: 1h, openFor: 1h } }
    steps:
      - { do: permit, id: c0, expect: { allowed: true } }
      - { do: settle, id: c0, outcome: failure }
      - { do: permit, id: c1, expect: { allowed: true } }
      - { do: settle, id: c1, outcome: success }
      - { do: permit, id: c2, expect: { allowed: true } }
      - { do: settle, id: c2, outcome: success }
      - { do: permit, id: c3, expect: { allowed: true } }
      - { do: settle, id: c3, outcome: timeout }
      - { do: permit, expect: { allowed: false, reason: open } }

  - name: opens on failures in a row only
    sidecar: true
    rule: { breaker: { consecutiveFailures: 2, openFor: 1h } }
    steps:
      - { do: permit, id: c0, expect: { allowed: true } }
      - { do: settle, id: c0, outcome: failure }
      - { do: permit, id: c1, expect: { allowed: true } }
      - { do: settle, id: c1, outcome: success }
      - { do: permit, id: c2, expect: { allowed: true } }
      - { do: settle, id: c2, outcome: failure }
      - { do: permit, id: c3, expect: { allowed: true } }
      - { do: settle, id: c3, outcome: failure }
      - { do: permit, expect: { allowed: false, reason: open } }

  - name: does not count abandoned calls
    sidecar: true
    rule: { breaker: { consecutiveFailures: 1 } }
    steps:
      - { do: permit, id: c0, expect: { allowed: true } }
      - { do: settle, id: c0, outcome: abandoned }
      - { do: permit, id: c1, expect: { allowed: true } }
      - { do: settle, id: c1, outcome: abandoned }
      - { do: permit, expect: { allowed: true } }

  - name: judges only the latest calls in a window of calls
    sidecar: true
    rule: { breaker: { errorCount: 2, window: 3 calls, openFor: 1h } }
    steps:
      - { do: permit, id: c0, expect: { allowed: true } }
      - { do: settle, id: c0, outcome: failure }
      - { do: permit, id: c1, expect: { allowed: true } }
      - { do: settle, id: c1, outcome: success }
      - { do: permit, id: c2, expect: { allowed: true } }
      - { do: settle, id: c2, outcome: success }
      - { do: permit, id: c3, expect: { allowed: true } }
      - { do: settle, id: c3, outcome: failure }
      - { do: permit, id: c4, expect: { allowed: true } }
      - { do: settle, id: c4, outcome: success }
      - { do: permit, id: c5, expect: { allowed: true } }
      - { do: settle, id: c5, outcome: failure }
      - { do: permit, expect: { allowed: false, reason: open } }

  - name: opens on slow calls
    rule: { breaker: { slowCallRate: 50%, slowCall: 100ms, minCalls: 2 } }
    steps:
      - { do: permit, id: a, expect: { allowed: true } }
      - { do: permit, id: b, expect: { allowed: true } }
      - { at: 100, do: settle, id: a, outcome: success }
      - { at: 101, do: settle, id: b, outcome: success }
      - { do: permit, expect: { allowed: false, reason: open, retryAfterMs: 5000 } }

  - name: forgets failures while idle
    rule: { breaker: { errorCount: 2, window: 10s } }
    steps:
      - { do: permit, id: c0, expect: { allowed: true } }
      - { do: settle, id: c0, outcome: failure }
      - { at: 10000, do: permit, id: d0, expect: { allowed: true } }
      - { do: settle, id: d0, outcome: failure }
      - { do: permit, expect: { allowed: true } }

  - name: lets probes through after openFor, and closes when all pass
    rule: { breaker: { consecutiveFailures: 1, openFor: 1s, probes: 2 } }
    steps:
      - { do: permit, id: c0, expect: { allowed: true } }
      - { do: settle, id: c0, outcome: failure }
      - { at: 999, do: permit, expect: { allowed: false, reason: open, retryAfterMs: 1 } }
      - { at: 1000, do: permit, id: p, expect: { allowed: true } }
      - { do: permit, id: q, expect: { allowed: true } }
      - { do: permit, expect: { allowed: false, reason: open } }
      - { at: 1010, do: settle, id: p, outcome: success }
      - { do: permit, expect: { allowed: false, reason: open } }
      - { at: 1020, do: settle, id: q, outcome: success }
      - { do: permit, times: 5, expect: { allowed: true } }

  - name: doubles the time open after each failed probe, up to maxOpenFor
    rule: { breaker: { consecutiveFailures: 1, openFor: 1s, maxOpenFor: 3s } }
    steps:
      - { do: permit, id: c0, expect: { allowed: true } }
      - { do: settle, id: c0, outcome: failure }
      - { at: 1000, do: permit, id: p0, expect: { allowed: true } }
      - { do: settle, id: p0, outcome: failure }
      - { do: permit, expect: { allowed: false, reason: open, retryAfterMs: 2000 } }
      - { at: 3000, do: permit, id: q0, expect: { allowed: true } }
      - { do: settle, id: q0, outcome: failure }
      - { do: permit, expect: { allowed: false, reason: open, retryAfterMs: 3000 } }

  - name: does not take a call from before the trip for a probe
    rule: { breaker: { consecutiveFailures: 1, openFor: 1s } }
    steps:
      - { do: permit, id: old, expect: { allowed: true } }
      - { do: permit, id: c0, expect: { allowed: true } }
      - { do: settle, id: c0, outcome: failure }
      - { at: 1000, do: permit, id: probe, expect: { allowed: true } }
      - { at: 1001, do: settle, id: old, outcome: success }
      - { do: permit, expect: { allowed: false, reason: open } }

  - name: stays open when its threshold is edited
    sidecar: true
    rule: { breaker: { consecutiveFailures: 1, openFor: 1h } }
    steps:
      - { do: permit, id: c0, expect: { allowed: true } }
      - { do: settle, id: c0, outcome: failure }
      - { do: apply, rule: { breaker: { consecutiveFailures: 50, openFor: 1h } } }
      - { do: permit, expect: { allowed: false, reason: open } }

  - name: obeys a force either way
    sidecar: true
    rule: { breaker: { consecutiveFailures: 1 } }
    force: open
    steps:
      - { do: permit, expect: { allowed: false, reason: open } }
      - { do: apply, force: closed }
      - { do: permit, id: c0, expect: { allowed: true } }
      - { do: settle, id: c0, outcome: failure }
      - { do: permit, id: c1, expect: { allowed: true } }
      - { do: settle, id: c1, outcome: failure }
      - { do: permit, expect: { allowed: true } }

  - name: judges a call that is run by how it ends
    rule: { breaker: { errorCount: 2, window: 1h } }
    steps:
      - { do: run, tries: [{ fails: business }], times: 2 }
      - { do: run, tries: [{ fails: http, status: 404 }], times: 2 }
      - { do: run, tries: [{ fails: http, status: 503, headers: { spillway-reason: open } }], times: 2 }
      - { do: run, tries: [{ fails: refused }], times: 2 }
      - { do: run, tries: [{ fails: http, status: 500 }], expect: { tries: 1 } }
      - { do: run, tries: [{ fails: error }], fallback: { value: spare }, expect: { tries: 1 } }
      - { do: run, expect: { outcome: open } }

  - name: gives the place of an abandoned or hung probe to another
    rule: { breaker: { consecutiveFailures: 1, openFor: 1s } }
    steps:
      - &fail { do: run, tries: [{ fails: error }] }
      - { at: 1000, do: permit, id: a, expect: { allowed: true } }
      - { do: settle, id: a, outcome: abandoned }
      - { do: run, tries: [{ hangs: true }], expect: { tries: 1 } }
      - { at: 1999, do: run, expect: { outcome: open } }
      - { at: 2000, do: run, expect: { outcome: real } }

  - name: opens again after a slow probe
    rule: { breaker: { consecutiveFailures: 1, slowCallRate: 50%, slowCall: 100ms, openFor: 1s } }
    steps:
      - *fail
      - { at: 1000, do: run, tries: [{ afterMs: 101 }], expect: { outcome: real } }
      - { at: 1200, do: run, expect: { outcome: open } }

  - name: forgets its failures on closing
    rule: { breaker: { errorCount: 2, window: 1h, openFor: 1s } }
    steps:
      - { do: run, tries: [{ fails: error }], times: 2 }
      - { at: 1000, do: run, expect: { outcome: real } }
      - *fail
      - { do: run, expect: { outcome: real } }

  - name: keeps its counts when the window is edited
    rule: { breaker: { errorCount: 2, window: 10s } }
    steps:
      - *fail
      - { do: apply, rule: { breaker: { errorCount: 2, window: 50 calls } } }
      - *fail
      - { do: run, expect: { outcome: open } }

  - name: spends from no limit while it is open
    rule: { limits: [{ rate: 2/h }], breaker: { consecutiveFailures: 1, openFor: 1s } }
    steps:
      - *fail
      - { do: run, times: 3, expect: { outcome: open } }
      - { at: 1000, do: run, expect: { outcome: real } }

  - name: lets traffic return from a tenth to all over rampUp
    rule: { breaker: { consecutiveFailures: 1, openFor: 1s, rampUp: 10s } }
    steps:
      - *fail
      - { at: 1000, do: run, expect: &real { outcome: real } }
      - { do: run, times: 400, expect: *real, matches: { $min: 10, $max: 75 } }
      - { at: 6000, do: run, times: 400, expect: *real, matches: { $min: 165, $max: 275 } }
      - { at: 11000, do: run, times: 50, expect: *real }

  - name: refuses nothing in shadow mode, unless it is forced
    rule: { breaker: { consecutiveFailures: 1, mode: shadow } }
    steps:
      - *fail
      - { do: run, expect: *real }
      - { do: apply, force: open }
      - { do: run, expect: { outcome: open } }
