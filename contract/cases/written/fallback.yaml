cases:
  - name: answers with the rule's value for any reason
    rule: { fallback: { value: { points: 0 } } }
    steps:
      - { do: run, expect: { outcome: real, value: real } }
      - { do: run, tries: &failing [{ fails: error }], expect: { outcome: error, source: value, value: { points: 0 } } }
      - { do: apply, force: open }
      - { do: run, expect: { outcome: open, source: value } }
      - { do: apply, percent: 100 }
      - { do: run, expect: { outcome: degraded, source: value } }

  - name: takes null for a value
    rule: { fallback: { value: null } }
    percent: 100
    steps:
      - { do: run, expect: { source: value, value: null } }

  - name: answers only for the reasons in on
    rule: { fallback: { value: spare, 'on': [degraded] } }
    steps:
      - { do: run, tries: *failing, expect: { outcome: error, thrown: true } }
      - { do: apply, percent: 100 }
      - { do: run, expect: { value: spare } }

  - name: prefers the code's fallback to the rule's value
    rule: { fallback: { value: operator } }
    percent: 100
    steps:
      - { do: run, fallback: { value: code }, expect: { source: function, value: code } }

  - name: tries a list in order, past steps that fail, have nothing or are for other reasons
    rule: { fallback: { value: operator } }
    percent: 100
    steps:
      - do: run
        fallback: [lastGood, { fails: error }, { 'on': [timeout], value: late }, { value: cache }, value]
        expect: { source: function, value: cache, fallbacksRun: 2 }
      - { do: run, fallback: [value, { value: cache }], expect: { value: operator, fallbacksRun: 0 } }
      - { do: run, fallback: [{ fails: error }], expect: { thrown: true } }

  - name: moves on from a step that hangs for 20 timeouts
    rule: { timeout: 100ms, fallback: { value: operator } }
    percent: 100
    steps:
      - { do: run, fallback: [{ hangs: true }, value], expect: { value: operator, decidedAt: 2000 } }

  - name: serves the latest good answer for the same cache key, until maxAge
    rule: { fallback: { lastGood: { maxAge: 10s } } }
    steps:
      - { do: run, cacheKey: alice, tries: [{ value: older }] }
      - { at: 1000, do: run, cacheKey: alice, tries: [{ value: newer }] }
      - { at: 2000, do: run, cacheKey: alice, tries: *failing, expect: { source: lastGood, value: newer, ageMs: 1000 } }
      - { do: run, cacheKey: bob, tries: *failing, expect: { thrown: true } }
      - { at: 11000, do: run, cacheKey: alice, tries: *failing, expect: { value: newer } }
      - { at: 11001, do: run, cacheKey: alice, tries: *failing, expect: { thrown: true } }

  - name: keeps no answer of a call with no cache key
    rule: { fallback: { lastGood: { maxAge: 1h } } }
    steps:
      - { do: run }
      - { do: run, tries: *failing, expect: { thrown: true } }

  - name: forgets the oldest answers past maxEntries
    rule: { fallback: { lastGood: { maxAge: 1h, maxEntries: 2 } } }
    steps:
      - { do: run, cacheKey: a }
      - { do: run, cacheKey: b }
      - { do: run, cacheKey: a }
      - { do: run, cacheKey: c }
      - { do: apply, percent: 100 }
      - { do: run, cacheKey: a, expect: { source: lastGood } }
      - { do: run, cacheKey: b, expect: { thrown: true } }
      - { do: run, cacheKey: c, expect: { source: lastGood } }

  - name: prefers a kept answer to the rule's value and to the code's fallback
    rule: { fallback: { value: operator, lastGood: { maxAge: 1h } } }
    steps:
      - { do: run, cacheKey: alice }
      - { do: run, cacheKey: alice, tries: *failing, expect: { source: lastGood } }
      - { do: run, cacheKey: alice, tries: *failing, fallback: { value: code }, expect: { source: lastGood } }
      - { do: run, cacheKey: bob, tries: *failing, expect: { source: value } }
      - { do: run, cacheKey: bob, tries: *failing, fallback: { value: code }, expect: { source: function } }

  - name: serves a kept answer only for the reasons in on
    rule: { fallback: { lastGood: { maxAge: 1h }, 'on': [error] } }
    steps:
      - { do: run, cacheKey: alice }
      - { do: run, cacheKey: alice, tries: *failing, expect: { source: lastGood } }
      - { do: apply, percent: 100 }
      - { do: run, cacheKey: alice, expect: { thrown: true } }

  - name: gives the page only while the key is degraded
    rule: { fallback: { page: { body: Back soon, status: 200 } } }
    force: open
    steps:
      - { do: permit, expect: { reason: open, page: { $absent: true } } }
      - { do: apply, percent: 100 }
      - { do: permit, expect: { page: { body: Back soon, status: 200, contentType: text/plain; charset=utf-8 } } }
