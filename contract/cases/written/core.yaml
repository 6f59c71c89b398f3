hashes:
  - { key: recommendations, value: '1', text: '1', hash: 1836960480 }
  - { key: recommendations, value: 'alice', text: 'alice', hash: 1562470470 }
  - { key: recommendations, value: 'José', text: 'José', hash: 2825299806 }
  - { key: recommendations, value: '用户七', text: '用户七', hash: 1552568630 }
  - { key: recommendations, value: '😀', text: '😀', hash: 522473625 }
  - { key: 积分/add, value: '1', text: '1', hash: 1566884227 }
  - { key: 积分/add, value: 'alice', text: 'alice', hash: 3697762439 }
  - { key: 积分/add, value: 'José', text: 'José', hash: 760377226 }
  - { key: 积分/add, value: '用户七', text: '用户七', hash: 3113633737 }
  - { key: 积分/add, value: '😀', text: '😀', hash: 2941468956 }
  - { key: recommendations, value: 42, text: '42', hash: 1647927692 }
  - { key: recommendations, value: 42, float: true, text: '42', hash: 1647927692 }
  - { key: recommendations, value: -7, text: '-7', hash: 105569606 }
  - { key: recommendations, value: 0, text: '0', hash: 2457131145 }
  - { key: recommendations, value: 9007199254740991, text: '9007199254740991', hash: 2846372903 }
  - { key: recommendations, value: 1.5, text: '1.5', hash: 3420920318 }
  - { key: recommendations, value: 0.1, text: '0.1', hash: 86260541 }
  - { key: recommendations, value: 1234567.25, text: '1234567.25', hash: 819747046 }
  - { key: recommendations, value: 0.000001, text: '0.000001', hash: 3062606688 }
  - { key: recommendations, value: 1.0e-7, text: '1e-7', hash: 3081687161 }
  - { key: recommendations, value: 1.0e+20, float: true, text: '100000000000000000000', hash: 181243454 }
  - { key: recommendations, value: 1.0e+21, float: true, text: '1e+21', hash: 787378126 }
  - { key: recommendations, value: true, text: 'true', hash: 1847893208 }
  - { key: recommendations, value: false, text: 'false', hash: 2247619250 }
  - { key: recommendations, value: ' Alice ', text: ' Alice ', hash: 1426027722 }
  - { key: recommendations, value: '007', text: '007', hash: 3328865762 }

cases:
  - name: degrades the same values and more as the share grows
    sidecar: true
    key: recommendations
    rule: { degrade: { by: userId } }
    percent: 20
    steps:
      - { do: isDegraded, attributes: { userId: '1' }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: '2' }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: '42' }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: alice }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: Alice }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: bob }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: user-1000 }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: a b }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: 203.0.113.7 }, expect: { degraded: true } }
      - { do: isDegraded, attributes: { userId: José }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: 用户七 }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: '😀' }, expect: { degraded: true } }
      - { do: apply, percent: 50 }
      - { do: isDegraded, attributes: { userId: '1' }, expect: { degraded: true } }
      - { do: isDegraded, attributes: { userId: '2' }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: '42' }, expect: { degraded: true } }
      - { do: isDegraded, attributes: { userId: alice }, expect: { degraded: true } }
      - { do: isDegraded, attributes: { userId: Alice }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: bob }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: user-1000 }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: a b }, expect: { degraded: true } }
      - { do: isDegraded, attributes: { userId: 203.0.113.7 }, expect: { degraded: true } }
      - { do: isDegraded, attributes: { userId: José }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: 用户七 }, expect: { degraded: true } }
      - { do: isDegraded, attributes: { userId: '😀' }, expect: { degraded: true } }
      - { do: apply, percent: 100 }
      - { do: isDegraded, attributes: { userId: '1' }, expect: { degraded: true } }
      - { do: isDegraded, attributes: { userId: '2' }, expect: { degraded: true } }
      - { do: isDegraded, attributes: { userId: '42' }, expect: { degraded: true } }

  - name: gives another key other cohorts
    sidecar: true
    key: 积分/add
    rule: { degrade: { by: userId } }
    percent: 50
    steps:
      - { do: isDegraded, attributes: { userId: '1' }, expect: { degraded: true } }
      - { do: isDegraded, attributes: { userId: '2' }, expect: { degraded: true } }
      - { do: isDegraded, attributes: { userId: '42' }, expect: { degraded: true } }
      - { do: isDegraded, attributes: { userId: alice }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: Alice }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: bob }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: user-1000 }, expect: { degraded: true } }
      - { do: isDegraded, attributes: { userId: a b }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: 203.0.113.7 }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: José }, expect: { degraded: true } }
      - { do: isDegraded, attributes: { userId: 用户七 }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: '😀' }, expect: { degraded: false } }

  - name: degrades nobody at 0%
    sidecar: true
    rule: { degrade: { by: userId } }
    steps:
      - { do: isDegraded, attributes: { userId: '1' }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: '2' }, expect: { degraded: false } }
      - { do: isDegraded, attributes: { userId: '42' }, expect: { degraded: false } }

  - name: degrades nobody in shadow mode
    sidecar: true
    rule: { degrade: { by: userId, mode: shadow } }
    percent: 100
    steps:
      - { do: isDegraded, attributes: { userId: a }, expect: { degraded: false } }

  - name: allows a key that has no rule, before and after the first snapshot
    steps:
      - { do: run, expect: { outcome: real, value: real } }
      - { do: snapshot, keys: [{ key: other, percent: 100 }] }
      - { do: run, expect: { outcome: real } }
      - { do: isDegraded, expect: { degraded: false } }

  - name: makes no call on a killed key, and answers from the code's fallback
    percent: 100
    steps:
      - { do: run, fallback: { value: spare }, expect: { outcome: degraded, value: spare, tries: 0 } }
      - { do: run, expect: { outcome: degraded, thrown: true, tries: 0 } }
      - { do: apply, percent: 0 }
      - { do: run, fallback: { value: spare }, expect: { outcome: real, value: real, tries: 1 } }

  - name: answers a failed call from the code's fallback, or else passes its error on
    steps:
      - { do: run, tries: [{ fails: error }], fallback: { value: spare }, expect: { outcome: error, value: spare } }
      - { do: run, tries: [{ fails: error }], expect: { outcome: error, thrown: true, tries: 1 } }

  - name: passes a business error on, past the fallback
    steps:
      - {
          do: run,
          tries: [{ fails: business }],
          fallback: { value: spare },
          expect: { outcome: business, thrown: true },
        }

  - name: degrades a share of calls when the rule has no by
    percent: 30
    steps:
      - { do: isDegraded, times: 1000, expect: { degraded: true }, matches: { $min: 220, $max: 380 } }

  - name: degrades a share of the calls that lack the attribute
    rule: { degrade: { by: userId } }
    percent: 50
    steps:
      - { do: isDegraded, times: 400, expect: &degraded { degraded: true }, matches: &half { $min: 140, $max: 260 } }
      - { do: isDegraded, attributes: { userId: '' }, times: 400, expect: *degraded, matches: *half }
      - { do: isDegraded, attributes: { userId: null }, times: 400, expect: *degraded, matches: *half }

  - name: obeys a force on a key that has no breaker
    force: open
    steps:
      - { do: run, expect: { outcome: open, tries: 0 } }
      - { at: 60000, do: run, expect: { outcome: open } }
      - { do: apply, force: null }
      - { do: run, expect: { outcome: real } }

  - name: asks the switch before the force
    percent: 100
    force: open
    steps:
      - { do: run, expect: { outcome: degraded } }

  - name: lets a trigger's probes through at their rate
    percent: 100
    probes: { perSecond: 2, abovePercent: 0 }
    steps:
      - { do: run, times: 200, everyMs: 50, expect: { outcome: real }, matches: &twenty { $min: 17, $max: 23 } }
      - { do: apply, probes: null }
      - { do: run, times: 100, everyMs: 50, expect: { outcome: degraded } }

  - name: lets probes through a check of the switch
    percent: 100
    probes: { perSecond: 2, abovePercent: 0 }
    steps:
      - { do: isDegraded, times: 200, everyMs: 50, expect: { degraded: false }, matches: *twenty }

  - name: divides the probes by the size of the fleet
    percent: 100
    probes: { perSecond: 8, abovePercent: 0 }
    steps:
      - { do: receive, event: fleet, payload: { instances: 4 } }
      - { do: run, times: 200, everyMs: 50, expect: { outcome: real }, matches: *twenty }

  - name: saves up no more than about a second of probes
    percent: 100
    probes: { perSecond: 2, abovePercent: 0 }
    steps:
      - { at: 30000, do: run, times: 50, expect: { outcome: real }, matches: { $min: 1, $max: 3 } }

  # Under this key, alice is at 36.4 and José at 65.8.
  - name: takes no probe from the cohort that an operator holds
    key: recommendations
    rule: { degrade: { by: userId } }
    percent: 100
    probes: { perSecond: 2, abovePercent: 40 }
    steps:
      - { at: 2000, do: run, attributes: { userId: alice }, times: 20, everyMs: 100, expect: { outcome: degraded } }
      - { do: run, attributes: { userId: José }, expect: { outcome: real } }

  - name: uses a canary's guards only while it names this instance
    rule: { degrade: { mode: shadow } }
    percent: 100
    canary: { rule: { degrade: { mode: enforce } }, instances: [there, here-2] }
    steps:
      - { do: isDegraded, expect: { degraded: false } }
      - { do: apply, canary: { rule: { degrade: { mode: enforce } }, instances: [there, here] } }
      - { do: isDegraded, expect: { degraded: true } }
      - { do: apply, canary: null }
      - { do: isDegraded, expect: { degraded: false } }

  - name: acknowledges each snapshot, and repeats its status every five seconds
    steps:
      - {
          do: sent,
          event: hello,
          expect: { count: 1, last: { protocol: 1, instance: here, standing: { applied: null } } },
        }
      - { do: snapshot, epoch: 2, revision: 9, hash: nine }
      - { do: sent, event: ack, expect: { count: 1, last: &nine { applied: { epoch: 2, revision: 9, hash: nine } } } }
      - { at: 10500, do: sent, event: heartbeat, expect: { count: 2, last: *nine } }

  - name: keeps what is in force when a lower revision comes late
    steps:
      - { do: snapshot, revision: 10, keys: &killed [{ key: call, percent: 100 }] }
      - { do: snapshot, revision: 9 }
      - { do: isDegraded, expect: { degraded: true } }
      - { do: sent, event: ack, expect: { count: 2, last: { applied: { revision: 10 } } } }

  - name: takes a higher epoch whatever its revision, and never a lower one
    steps:
      - { do: snapshot, epoch: 1, revision: 50 }
      - { do: snapshot, epoch: 2, revision: 3, keys: *killed }
      - { do: isDegraded, expect: { degraded: true } }
      - { do: snapshot, epoch: 1, revision: 51 }
      - { do: isDegraded, expect: { degraded: true } }
      - { do: sent, event: ack, expect: { last: { applied: { epoch: 2, revision: 3 } } } }

  - name: applies the same revision under another hash
    steps:
      - { do: snapshot, revision: 5, hash: one }
      - { do: snapshot, revision: 5, hash: two, keys: *killed }
      - { do: isDegraded, expect: { degraded: true } }

  - name: lifts a kill when a snapshot is empty
    percent: 100
    steps:
      - { do: snapshot, keys: [] }
      - { do: isDegraded, expect: { degraded: false } }

  - name: ignores events and envelope fields that it does not know
    steps:
      - { do: receive, event: weather, payload: { rain: true } }
      - { do: snapshot, colour: blue, keys: [{ key: call, percent: 100, colour: red }] }
      - { do: isDegraded, expect: { degraded: true } }
      - { do: sent, event: ack, expect: { count: 1, last: { refusedKeys: { $absent: true } } } }

  - name: refuses a snapshot with no list of keys, or of another service
    percent: 100
    steps:
      - { do: snapshot, revision: 2, keys: null }
      - { do: sent, event: ack, expect: { last: { applied: { revision: 1 }, refused: { revision: 2 } } } }
      - { do: snapshot, revision: 3, service: other }
      - { do: sent, event: ack, expect: { last: { applied: { revision: 1 }, refused: { revision: 3 } } } }
      - { do: isDegraded, expect: { degraded: true } }
      - { do: snapshot, revision: 4 }
      - { do: sent, event: ack, expect: { last: { applied: { revision: 4 }, refused: { $absent: true } } } }

  - name: applies percent and force when the guards cannot be read, and refuses only that key
    steps:
      - do: snapshot
        keys:
          - { key: call, percent: 100, guards: &unknown { teleport: { to: mars } } }
          - { key: other, percent: 100 }
      - { do: isDegraded, expect: { degraded: true } }
      - { do: isDegraded, key: other, expect: { degraded: true } }
      - {
          do: sent,
          event: ack,
          expect: { last: { applied: { revision: 1 }, refusedKeys: [{ key: call, part: rule }] } },
        }
      - { do: snapshot, keys: [{ key: call, force: open, guards: 17 }] }
      - { do: run, expect: { outcome: open } }
      - { do: snapshot, keys: [{ key: call }] }
      - { do: sent, event: ack, expect: { last: { applied: { revision: 3 }, refusedKeys: { $absent: true } } } }

  - name: never keeps an old shadow mode over a kill whose guards cannot be read
    rule: { degrade: { mode: shadow } }
    steps:
      - { do: apply, percent: 100, guards: *unknown }
      - { do: isDegraded, expect: { degraded: true } }
      - { do: apply, guards: { teleport: {}, degrade: { mode: shadow } } }
      - { do: isDegraded, expect: { degraded: false } }

  - name: keeps cohorts when the guards cannot be read
    key: recommendations
    rule: { degrade: { by: userId } }
    steps:
      - { do: apply, percent: 50, guards: *unknown }
      - { do: isDegraded, attributes: { userId: alice }, times: 20, expect: { degraded: true } }
      - { do: apply, guards: { teleport: {}, degrade: { by: tenant, mode: enforce } } }
      - { do: isDegraded, attributes: { userId: alice, tenant: José }, times: 20, expect: { degraded: false } }

  - name: keeps the last good percent and force when they cannot be read
    percent: 100
    steps:
      - { do: apply, percent: most }
      - { do: isDegraded, expect: { degraded: true } }
      - { do: sent, event: ack, expect: { last: { refusedKeys: [{ key: call, part: switch }] } } }
      - { do: apply, percent: 0, force: open }
      - { do: apply, force: ajar }
      - { do: run, expect: { outcome: open } }

  - name: lets no probe through when probes cannot be read
    percent: 100
    probes: { perSecond: 5 }
    steps:
      - { do: run, times: 20, everyMs: 100, expect: { outcome: degraded } }

  - name: keeps its rules while the link is down, and comes back saying what it holds
    percent: 100
    steps:
      - { do: disconnect }
      - { at: 60000, do: isDegraded, expect: { degraded: true } }
      - { do: sent, event: hello }
      - { do: listen }
      - { at: 65001, do: sent, event: hello, expect: { count: 1, last: { standing: { applied: { revision: 1 } } } } }
      - { do: snapshot, revision: 0 }
      - { do: isDegraded, expect: { degraded: true } }
