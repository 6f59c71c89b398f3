import { defineMessages, plural } from '../../lib/i18n';

export const useCodeText = defineMessages(
  {
    title: 'From code',
    hint: 'What the code sets stays in force, unless the rule here replaces it or switches it off.',
    statuses: { kept: 'In force', replaced: 'Replaced', ignored: 'Switched off' },
    disagree: 'Instances disagree: they run different code for this key.',
    on: (count: number, names: string[]) =>
      `On ${plural(count, 'instance')}: ${names.join(', ')}${count > names.length ? '…' : ''}`,
    nothing: 'The code sets nothing.',
    nobody: 'No instance is connected, so what the code sets is not known.',
    unknown: (count: number) =>
      `What the code sets is not known on ${plural(count, 'instance')}. On an SDK too old to report it, a rule that sets any guard replaces all of the code’s, and nothing can be switched off.`,
    by: (by: string) => `Choose degraded shares by ${by}.`,
    tier: (tier: number) => `Tier ${tier}, for a level in the override file only.`,
    only: (reasons: string[]) => `Give the fixed or last good answer only for: ${reasons.join(', ')}.`,
    switchOff: 'Switch off what the code sets here',
    exceptionsStay: 'Excepted values stay in the app, so limits set here start without the code’s exceptions.',
    lost: 'This overrides what the code sets',
    onShare: (count: number, total: number) => `on ${count} of ${plural(total, 'instance')}`,
    unenforced: 'Not enforced everywhere',
  },
  {
    title: '来自代码',
    hint: '代码中的设置持续生效，除非此处的规则将其替换或关闭。',
    statuses: { kept: '生效中', replaced: '已替换', ignored: '已关闭' },
    disagree: '实例之间不一致：它们为该资源运行的代码不同。',
    on: (count, names) => `${count} 个实例：${names.join('、')}${count > names.length ? '…' : ''}`,
    nothing: '代码未做任何设置。',
    nobody: '当前没有实例在线，无法得知代码中的设置。',
    unknown: (count) =>
      `有 ${count} 个实例的代码设置未知。若其 SDK 过旧而无法上报，则规则只要设置任一保护，就会替换代码中的全部保护，且无法单独关闭。`,
    by: (by) => `降级比例按 ${by} 分流。`,
    tier: (tier) => `${tier} 级，仅用于覆盖文件中的降级等级。`,
    only: (reasons) => `固定值或上次成功结果仅用于：${reasons.join('、')}。`,
    switchOff: '关闭代码中的这部分设置',
    exceptionsStay: '例外的属性值不会离开应用，因此在此设置的限流不含代码中的例外。',
    onShare: (count, total) => `${total} 个实例中的 ${count} 个`,
    unenforced: '部分设置不会在所有实例上执行',
    lost: '保存后，代码中的以下设置将不再生效',
  },
);
