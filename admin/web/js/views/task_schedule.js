// A task's schedule and next tick, as the list of tasks and the task's own view both show them.

import {renderEmptyValue} from '../components.js';
import {h} from '../dom.js';
import {formatCountdown, formatList, formatTimeSpan, second, toMilliseconds} from '../format.js';
import {t} from '../i18n.js';

// A tick is briefly overdue every time that it is claimed.
const overdueThreshold = 2 * second;

export const hasSchedule = task => task.cron && task.cron !== '-';

// willRun reports whether the schedule's next time will be acted on.
export const willRun = task => task.next && !task.pause && !['disabled', 'unassigned'].includes(task.state);

export function renderCountdown(task) {
  const overdue = toMilliseconds(task.overdue ?? 0);
  if (overdue > overdueThreshold) return h('span.error-text', null, t('task.overdue', {span: formatTimeSpan(overdue)}));
  return willRun(task) ? formatCountdown(task.next) : renderEmptyValue();
}

export const renderUpstreams = ({dependsOn}) => dependsOn ? h('span.muted', null, t('graph.after', {list: formatList(dependsOn)})) : renderEmptyValue();
