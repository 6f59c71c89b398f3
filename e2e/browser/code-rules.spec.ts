import { rulesApi, type Rule } from '@spillway/contract';
import { field, press } from './support/forms.js';
import { confirm, expect, expectAccessible, expectFitsPhone, receipt, test } from './support/test.js';

const LOGIN: Rule = {
  timeout: '1s',
  limits: [{ rate: '5/h', by: 'userId', exceptions: [{ value: 'secret-user', rate: 'unlimited' }] }],
  breaker: { consecutiveFailures: 5 },
  fallback: { value: 'secret-answer' },
  degrade: { by: 'userId' },
};

test("the editor and the key's page show what comes from code, and switch it off only when asked", async ({
  page,
  server,
  env,
  visit,
  fleet,
}) => {
  const { instances } = await fleet('shop', {
    keys: ['login'],
    inCode: (at) => ({ login: { ...LOGIN, timeout: at === 2 ? '2s' : '1s' } }),
  });
  const panel = (name: string) => page.getByRole('region', { name, exact: true });
  const fromCode = panel('From code');

  await visit('services/shop/keys/login');
  await expect(fromCode).toContainText('Instances disagree');
  await expect(fromCode).toContainText(/On 2 instances: shop-1, shop-2.*after 1s.*On 1 instance: shop-3.*after 2s/);
  await expect(page.locator('main')).not.toContainText('secret');

  await visit('services/shop/keys/login/edit');
  await expect(panel('Limits')).toContainText('In forceAllow 5/h for each userId');
  await expect(panel('Timeout')).toContainText('On 1 instance: shop-3');
  await expect(panel('Retry')).toContainText('Only calls that the code declares repeatable are retried');
  await field(panel('Timeout'), 'Switch off what the code sets here').check();
  await press(page, 'Add a limit');
  await field(page.getByRole('group', { name: 'Limit 2' }), 'Rate').fill('100/s');
  const copied = page.getByRole('group', { name: 'Limit 1' });
  await copied.getByText('More options').click();
  await field(copied, 'Show refused values unmasked').check();
  await expect(panel('Limits')).toContainText('ReplacedAllow 5/h for each userId');
  await expectAccessible(page);

  await press(page, 'Review and save');
  const warning = page.getByRole('dialog').getByRole('note').filter({ hasText: 'overrides what the code sets' });
  await expect(warning).toContainText('Switched offGive up on a call after 1s');
  await expect(warning).not.toContainText('in a row');
  await confirm(page, 'Save', 'Cap all logins');
  await expect(receipt(page)).toContainText('Applied on 3 of 3');
  expect((await server.call(rulesApi.get, { env, service: 'shop', key: 'login' })).rule).toEqual({
    limits: [{ rate: '5/h', by: 'userId', showValues: true }, { rate: '100/s' }],
    ignoreCode: ['timeout'],
  });
  for (const instance of instances) {
    expect(instance.explain('login').fromCode).toEqual(['degrade.by', 'breaker', 'fallback.value']);
  }

  await expect(fromCode).toContainText('In forceStop calling for 5s when 5 fail in a row');
  await expect(fromCode).toContainText('Switched offGive up on a call after 2s');
  await expect(panel('Breaker')).toContainText('This breaker comes from code');
  await expectAccessible(page);
  await expectFitsPhone(page);
});
