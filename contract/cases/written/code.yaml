cases:
  - name: obeys the code before any snapshot, and when a snapshot lacks the key
    code: { rule: { timeout: 100ms } }
    steps:
      - { do: run, tries: &hanging [{ hangs: true }], expect: { decidedAt: 100 } }
      - { do: apply, rule: { timeout: 500ms } }
      - { do: run, tries: *hanging, expect: { decidedAt: 500 } }
      - { do: snapshot, keys: [] }
      - { do: run, tries: *hanging, expect: { decidedAt: 100 } }

  - name: keeps the sections that the server does not set
    code: { rule: { timeout: 100ms } }
    rule: { degrade: { tier: 1 } }
    steps:
      - { do: run, tries: *hanging, expect: { outcome: timeout, decidedAt: 100 } }

  - name: keeps the code's guards when the first ones from the server cannot be read
    code: { rule: { timeout: 100ms } }
    guards: { teleport: {} }
    steps:
      - { do: run, tries: *hanging, expect: { outcome: timeout, decidedAt: 100 } }

  - name: replaces the list of limits whole, even with an empty one
    code: { rule: { limits: [{ name: mine, rate: 0/s }] } }
    rule: { limits: [{ name: theirs, rate: 1/h }] }
    steps:
      - { do: run, times: 2, expect: { outcome: real }, matches: 1 }
      - { do: apply, rule: { limits: [] } }
      - { do: run, expect: { outcome: real } }

  - name: replaces a breaker whole
    code: { rule: { breaker: { consecutiveFailures: 1 } } }
    rule: { breaker: { errorCount: 3 } }
    steps:
      - { do: run, tries: &failing [{ fails: error }], times: 3, expect: { outcome: error } }
      - { do: run, expect: { outcome: open } }

  - name: replaces the fields of a fallback one by one
    code: { rule: { fallback: { value: code } } }
    rule: { fallback: { 'on': [degraded] } }
    steps:
      - { do: run, tries: *failing, expect: { thrown: true } }
      - { do: apply, percent: 100 }
      - { do: run, expect: { value: code } }

  - name: takes cohorts from the code, but never its shadow mode
    key: recommendations
    code: { rule: { degrade: { by: userId, mode: shadow } } }
    percent: 50
    steps:
      - { do: isDegraded, attributes: { userId: alice }, times: 20, expect: { degraded: true } }
      - { do: isDegraded, attributes: { userId: José }, times: 20, expect: { degraded: false } }

  - name: switches off only the sections in ignoreCode
    code: { rule: { timeout: 100ms, fallback: { value: code } } }
    rule: { ignoreCode: [timeout] }
    steps:
      - { do: run, tries: [{ afterMs: 500 }], expect: { outcome: real } }
      - { do: run, tries: *failing, expect: { value: code } }

  - name: tells the server its rules once on each connection, without the app's data
    code:
      rule:
        limits: [{ rate: 5/s, by: userId, exceptions: [{ value: alice, rate: 9/s }] }]
        fallback: { value: secret, page: { body: secret } }
    percent: 0
    steps:
      - { do: apply, percent: 10 }
      - at: 3000
        do: sent
        event: code
        expect:
          count: 1
          last:
            complete: true
            rules:
              - key: call
                rule: { limits: [{ exceptions: [{ value: '#1' }] }], fallback: { value: null, page: { body: '' } } }
      - { do: disconnect }
      - { do: listen }
      - { at: 9000, do: apply, percent: 20 }
      - { at: 12000, do: sent, event: code, expect: { count: 1 } }
