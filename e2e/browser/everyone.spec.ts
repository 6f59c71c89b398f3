import { rulesApi } from '@spillway/contract';
import { confirm, expect, expectAccessible, receipt, settled, test } from './support/test.js';

test.describe('on a phone', () => {
  test.use({ viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true });

  test('what is failing is on the first screen, and two taps degrade it', async ({
    page,
    server,
    env,
    visit,
    fleet,
  }) => {
    await server.putRule('checkout', 'points', { degrade: { tier: 1 } }, env);
    const checkout = await fleet('checkout', { keys: ['points'] });
    checkout.failing.add('points');
    await visit();
    const degrade = page.getByRole('button', { name: 'Degrade checkout/points' });
    await expect(page.getByText('Failing 100%')).toBeInViewport();
    await expect(page.getByRole('banner').getByText(env).first()).toBeInViewport();
    await expect(degrade).toBeInViewport({ ratio: 1 });

    await degrade.tap();
    await page.keyboard.type('Paged');
    await page.getByRole('dialog').getByRole('button', { name: 'Degrade', exact: true }).tap();
    await expect(receipt(page).getByText('Applied on 3 of 3')).toBeInViewport();
    expect(checkout.degradedShare('points')).toBe(100);

    await page.getByRole('button', { name: 'Menu' }).tap();
    await page.getByRole('dialog').getByRole('link', { name: 'Audit log' }).tap();
    await expect(page.getByRole('heading', { name: 'Audit log' })).toBeVisible();
  });
});

test('the keyboard alone gets around and flips a switch', async ({ page, server, env, visit }) => {
  await server.putRule('checkout', 'points', {}, env);
  await visit();
  await settled(page);
  await page.keyboard.type('gs');
  await expect(page.getByRole('row', { name: /points/ })).toBeVisible();
  await page.keyboard.press('/');
  await expect(page.getByRole('searchbox')).toBeFocused();

  await page.keyboard.press('ControlOrMeta+k');
  await expect(page.getByPlaceholder('A page, a service')).toBeFocused();
  await page.keyboard.type('degrade poi');
  await expect(page.getByRole('dialog').getByText('Degrade checkout/points')).toBeVisible();
  await expectAccessible(page);
  await page.keyboard.press('Enter');
  await expect(page.getByRole('textbox', { name: 'Reason' })).toBeFocused();
  await page.keyboard.type('No mouse\n');
  await expect(page.getByRole('row', { name: /points/ })).toContainText('Degraded');

  await page.keyboard.press('ControlOrMeta+k');
  await expect(page.getByRole('dialog')).toContainText('Switchboard');
  await page.keyboard.press('Escape');
  await expect(page.getByRole('dialog')).toBeHidden();
});

test('the language and the theme are chosen once and kept', async ({ page, server, env, visit }) => {
  await server.putRule('checkout', 'points', { degrade: { tier: 1 } }, env);
  await visit('switchboard');
  await page.getByRole('button', { name: 'Account and preferences' }).click();
  for (const choice of ['Dark', '简体中文']) await page.getByRole('dialog').getByText(choice).click();
  await page.reload();
  await expect(page.getByRole('heading', { name: '开关面板' })).toBeVisible();
  await expect(page.getByRole('table')).toContainText('1 级 · 功能');
  await expect(page.locator('html')).toHaveAttribute('lang', 'zh-CN');
  await expect(page.locator('html')).toHaveAttribute('data-mantine-color-scheme', 'dark');
});

test('a person sees only their services, and can act only where their role allows', async ({
  server,
  env,
  visit,
  pageOf,
}) => {
  for (const service of ['checkout', 'search', 'billing']) await server.putRule(service, 'cache', {}, env);
  const page = await pageOf('Omar', [
    { role: 'operator', env, service: 'checkout' },
    { role: 'viewer', env, service: 'search' },
  ]);
  await visit('switchboard', page);
  const forbidden = page.getByRole('button', { name: 'Degrade search/cache' });
  await expect(forbidden).toBeDisabled();
  await expect(forbidden).toHaveAccessibleDescription('This needs the operator role.');
  await expect(page.getByRole('main')).not.toContainText('billing');

  await page.getByRole('button', { name: 'Degrade checkout/cache' }).click();
  await confirm(page, 'Degrade', 'Mine to flip');
  await visit('', page);
  await expect(page.getByRole('button', { name: /^Level 1/ })).toBeDisabled();
});

test('a revert that waits for approval is not shown as done', async ({ page, server, env, visit }) => {
  await server.putRule('checkout', 'points', { timeout: '2s' }, env);
  await server.request('PUT', `/api/v1/envs/${env}/protection`, { protected: true, reason: 'test' });
  await visit('audit?key=points');
  await page.getByRole('button', { name: 'Revert' }).first().click();
  await confirm(page, 'Revert', 'Too long');
  await expect(receipt(page)).toContainText('Not applied yet');
  expect((await server.call(rulesApi.get, { env, service: 'checkout', key: 'points' })).rule.timeout).toBe('2s');
});

test('switching environment keeps the section, and leaves the last receipt and its Undo behind', async ({
  page,
  server,
  env,
  visit,
}) => {
  await server.putRule('checkout', 'points', {}, env);
  await visit('switchboard');
  await page.getByRole('button', { name: 'Degrade checkout/points' }).click();
  await confirm(page, 'Degrade', 'Only here');
  await expect(receipt(page).getByRole('button', { name: 'Undo' })).toBeVisible();
  await page.getByRole('banner').getByRole('combobox', { name: 'Environment' }).selectOption('production');
  await expect(page).toHaveURL(`${server.url}/envs/production/switchboard`);
  await expect(receipt(page)).toBeEmpty();
});
