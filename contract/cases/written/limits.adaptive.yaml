cases:
  - name: starts at initial
    sidecar: true
    rule: { limits: [{ algorithm: adaptive, initial: 3 }] }
    steps:
      - { do: permit, id: a, expect: { allowed: true } }
      - { do: permit, times: 2, expect: { allowed: true } }
      - { do: permit, expect: { allowed: false, reason: limited } }
      - { do: settle, id: a, outcome: success }
      - { do: permit, expect: { allowed: true } }
      - { do: permit, expect: { allowed: false, reason: limited } }

  - name: never starts above max
    sidecar: true
    rule: { limits: [{ algorithm: adaptive, max: 2 }] }
    steps:
      - { do: permit, times: 2, expect: { allowed: true } }
      - { do: permit, expect: { allowed: false, reason: limited } }

  - name: never starts below min
    sidecar: true
    rule: { limits: [{ algorithm: adaptive, min: 4, initial: 1 }] }
    steps:
      - { do: permit, times: 4, expect: { allowed: true } }
      - { do: permit, expect: { allowed: false, reason: limited } }

  - name: sheds sheddable calls first
    sidecar: true
    rule: { limits: [{ algorithm: adaptive, initial: 10, shedAt: 50% }] }
    steps:
      - { do: permit, times: 5, priority: sheddable, expect: { allowed: true } }
      - { do: permit, priority: sheddable, expect: { allowed: false, reason: limited } }
      - { do: permit, times: 5, expect: { allowed: true } }
      - { do: permit, expect: { allowed: false, reason: limited } }

  # Ten calls at once, whose latency does not rise with their number.
  - name: grows while the dependency keeps up
    rule: { limits: [{ algorithm: adaptive, initial: 5 }] }
    steps:
      - { do: run, tries: [{ afterMs: 100 }], times: 1000, everyMs: 10 }
      - {
          do: run,
          tries: [{ afterMs: 100 }],
          times: 200,
          everyMs: 10,
          expect: { outcome: real },
          matches: { $min: 150 },
        }

  - name: falls while calls time out
    rule: { timeout: 50ms, limits: [{ algorithm: adaptive, initial: 20, min: 2 }] }
    steps:
      - { do: run, tries: [{ afterMs: 60 }], times: 500, everyMs: 10 }
      - { at: 5100, do: permit, times: 20, expect: { allowed: true }, matches: { $min: 2, $max: 15 } }
