// The progress that runs have reported, as a bar with the time left.

import {renderNote} from './components.js';
import {h} from './dom.js';
import {formatTimeSpan, joinDetails, second, toMilliseconds} from './format.js';
import {formatNumber, t} from './i18n.js';

// renderProgress shows nothing for undefined. The compact form, for a table of tasks, has the counts as a tooltip.
export function renderProgress(progress, compact = false) {
  if (!progress) return null;
  const {completed, total, timeLeft} = progress;
  if (!total) return renderNote(t('progress.completed', {completed: formatNumber(completed)}));
  const percent = Math.min(Math.floor(100 * completed / total), 100);
  const counts = t('progress.counts', {completed: formatNumber(completed), total: formatNumber(total)});
  const left = timeLeft && t('progress.timeLeft', {span: formatTimeSpan(Math.max(toMilliseconds(timeLeft), second))});
  return h('div.progress', {title: counts},
    h('progress', {max: 100, value: String(percent), 'aria-label': t('progress.label')}),
    renderNote(joinDetails(`${percent}%`, !compact && counts, left)));
}
