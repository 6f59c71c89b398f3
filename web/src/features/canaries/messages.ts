import { defineMessages, plural } from '../../lib/i18n';

export const useCanaryText = defineMessages(
  {
    delivery: 'How to deliver it',
    atOnce: 'All at once',
    canary: 'Canary',
    reaches: (instances: number) =>
      instances > 0
        ? `It goes to ${plural(instances, 'instance')} at once.`
        : 'No instance is connected. Each gets it when it connects.',
    canaryHint:
      'It goes to more instances at each step, and rolls back by itself if their errors or refusals rise above the others’.',
    start: 'Start canary',
    title: 'Canaries',
    of: { rule: 'New rule', setting: 'New value' },
    on: (instances: number) => `on ${plural(instances, 'instance')}`,
    verdicts: { healthy: 'Faring well', 'too-few-calls': 'Too few calls to judge', worse: 'Faring worse' },
    group: 'Instances',
    exposed: 'With the change',
    control: 'Without it',
    calls: 'Calls',
    errors: 'Errors',
    refusals: 'Refused',
    tolerance: (points: string) => `Rolls back by itself at ${points} points worse.`,
    change: 'The change',
    startedBy: 'Started',
    steer: { advance: 'Next step', pause: 'Pause', resume: 'Resume', promote: 'Promote to all', rollback: 'Roll back' },
    steerTitle: (verb: string, name: string) => `${verb}: the canary of ${name}`,
    effects: {
      advance: 'More instances get the change now. The last step saves it for all.',
      pause: 'It stays at this step, and still rolls back if the instances do worse.',
      resume: 'It goes on to the next step by its timer.',
      promote: 'Every instance gets the change now, and it is saved.',
      rollback: 'Every instance goes back to what is saved, and the change is dropped.',
    },
  },
  {
    delivery: '发布方式',
    atOnce: '全量发布',
    canary: '灰度发布',
    reaches: (instances) =>
      instances > 0 ? `将立即下发到 ${instances} 个实例。` : '当前没有实例在线，实例连接后即会生效。',
    canaryHint: '逐步扩大到更多实例。若它们的错误率或拒绝率明显高于其他实例，将自动回滚。',
    start: '开始灰度',
    title: '灰度发布',
    of: { rule: '新规则', setting: '新值' },
    on: (instances) => `已下发到 ${instances} 个实例`,
    verdicts: { healthy: '表现正常', 'too-few-calls': '调用太少，无法判断', worse: '表现变差' },
    group: '实例',
    exposed: '灰度组',
    control: '对照组',
    calls: '调用数',
    errors: '错误率',
    refusals: '拒绝率',
    tolerance: (points) => `差距超过 ${points} 个百分点即自动回滚。`,
    change: '变更内容',
    startedBy: '发起',
    steer: { advance: '下一步', pause: '暂停', resume: '继续', promote: '全量发布', rollback: '回滚' },
    steerTitle: (verb, name) => `${verb}：${name} 的灰度发布`,
    effects: {
      advance: '立即下发到更多实例。最后一步会全量保存。',
      pause: '停留在当前步骤。若实例表现变差，仍会自动回滚。',
      resume: '按定时继续下一步。',
      promote: '立即下发到所有实例并保存。',
      rollback: '所有实例回到已保存的版本，本次变更将被丢弃。',
    },
  },
);
