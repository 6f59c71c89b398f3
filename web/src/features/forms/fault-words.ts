import type { Language } from '../../lib/i18n';

/** The contract's validation messages are in English. Any that is not here is shown as it is. */
const CHINESE: [RegExp, string][] = [
  [/^is required$|^must not be empty$/, '必填'],
  [/^is required with (\w+).*/, '填写了 $1 时必填'],
  [/^.* needs a unit: write (\S+) or (\S+)$/, '缺少单位：请写成 $1 或 $2'],
  [/^.* needs a period: write (\S+), (\S+) or (\S+)$/, '缺少周期：请写成 $1、$2 或 $3'],
  [/^.* needs a percent sign: write (\S+) or (\S+)$/, '缺少百分号：请写成 $1 或 $2'],
  [/^.* needs a percent sign: write (\S+)$/, '缺少百分号：请写成 $1'],
  [/^.* is not a duration: .*/, '不是有效的时长：请写成 300ms、10s、1m、1h 或 1d'],
  [/^.* is not a rate: .*/, '不是有效的速率：请写成 100/s、30/m、5/h 或 20/10s'],
  [/^.* is not a share: .*/, '不是有效的比例：请写成 30%'],
  [/^.* is not a window: .*/, '不是有效的窗口：请写成 10s 或 100 calls'],
  [/^must be a whole number, not .*/, '必须是整数'],
  [/^must be at least (\S+)$|^must be (\S+) or more$/, '不能小于 $1$2'],
  [/^must be at most (\S+)$|^must be (\S+) or less$/, '不能大于 $1$2'],
  [/^must be at least (\d+) entries$/, '至少需要 $1 项'],
  [/^must be above (\S+)$/, '必须大于 $1'],
  [/^must be (\d+) characters or fewer$/, '不能超过 $1 个字符'],
  [/^must rise, .*/, '必须递增，例如 20%, 50%, 100%'],
  [/^must be an http or https link$/, '必须是 http 或 https 链接'],
  [/^must not contain \/$/, '不能包含 /'],
  [/^must not be shorter than (\w+)$/, '不能短于 $1'],
  [/^must not be above (\w+)$/, '不能大于 $1'],
  [/^two limits share this name.*/, '两个限流同名：请分别命名'],
  [/^needs by, .*/, '需要先填写 by，例如 userId'],
  [/^must not end with a wait.*/, '最后一步不能是等待：请改用自动撤销时间'],
  [/^is required for a drill.*/, '演练必须填写此项'],
  [/^must look like (\S+)$/, '格式应为 $1'],
  [/^names a value twice$/, '同一个值出现了两次'],
  [/^can never be reached in a window of (\d+) calls$/, '在 $1 次调用的窗口内永远达不到'],
];

export function faultWords(message: string, language: Language): string {
  const known = language === 'zh' ? CHINESE.find(([pattern]) => pattern.test(message)) : undefined;
  return known ? message.replace(...known) : message.replace(/^(is|must|needs|names|two|can|column) /, capitalise);
}

const capitalise = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);
