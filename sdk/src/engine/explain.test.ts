import { describe, expect, it } from 'vitest';
import { fail, guarded, KEY, standalone, useFakeClock } from '../../test/guarded.js';

useFakeClock();

describe('explain', () => {
  it('spends and counts nothing', () => {
    const { spillway, report, admitted } = guarded({ limits: [{ rate: '1/h' }] });
    expect(spillway.explain(KEY).summary).toBe('Allowed: no guard refuses it.');
    expect(spillway.explain('unknown')).toEqual({
      key: 'unknown',
      rule: 'none',
      fromCode: [],
      allowed: true,
      guards: [],
      summary: 'Allowed: the key has no rule.',
    });
    expect([report(), admitted(2)]).toEqual([undefined, 1]);
  });

  it('names the limit, the value and the wait', () => {
    const { spillway, admitted } = guarded({ limits: [{ name: 'login', rate: '2/m', by: 'ip' }] });
    admitted(2, { ip: 'a' });
    expect(spillway.explain(KEY, { ip: 'a' })).toMatchObject({
      allowed: false,
      reason: 'limited',
      summary: 'Refused: the limit "login" (2 in 1m) has 0 left for ip "a", and room in 30000ms.',
    });
  });

  it('gives the figures that opened the breaker', async () => {
    const { spillway, run } = guarded({ breaker: { errorRate: '30%', minCalls: 1 } });
    await run(fail);
    expect(spillway.explain(KEY).summary).toBe(
      'Refused: the breaker is open for 5000ms more (errorRate 100 against 30).',
    );
  });

  it('agrees with the switch on each user, and does not guess at a share of calls', () => {
    const { spillway } = guarded({ degrade: { by: 'id' } }, { percent: 50 });
    for (let id = 0; id < 50; id++)
      expect(spillway.explain(KEY, { id }).allowed).toBe(!spillway.isDegraded(KEY, { id }));
    expect(spillway.explain(KEY).summary).toBe(
      'Some calls are refused: the switch is held at 50%, and with no id the share is of calls.',
    );
  });

  it('lists a shadow guard without letting it decide', () => {
    const { spillway } = standalone({ defaults: { rules: { a: { limits: [{ rate: '0/s', mode: 'shadow' }] } } } });
    expect(spillway.explain('a')).toMatchObject({
      rule: 'defaults',
      allowed: true,
      guards: [{ verdict: 'refuse', shadow: true }],
    });
  });
});
