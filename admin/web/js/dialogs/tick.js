// The dialogs that retry a finished tick, or mark it as succeeded.

import {postAction} from '../api.js';
import {bindInput, renderFacts, renderField, renderOutcome} from '../components.js';
import {h} from '../dom.js';
import {formatDateTime, localZone, toLocalInputValue} from '../format.js';
import {t} from '../i18n.js';
import {renderFailedRuns} from '../results.js';
import {openActionDialog} from './action.js';

// openTickDialog shows which tick the action applies to. For a tick range, the user selects one of its ticks.
function openTickDialog(tick, action, {formatResult, ...options}) {
  const isRange = tick.count > 1;
  const initialValue = toLocalInputValue(tick.scheduled);
  const values = {scheduled: initialValue};
  // An unedited time is sent as it was received, because the input drops fractions and the UTC offset.
  const getScheduled = () => values.scheduled === initialValue ? tick.scheduled : new Date(values.scheduled).toISOString();

  openActionDialog({
    ...options,
    renderFields: render => [
      renderFacts([
        [t('column.scheduled'), [formatDateTime(tick.scheduled), isRange && ` – ${formatDateTime(tick.through)}`]],
        [t('column.outcome'), [renderOutcome(tick.outcome), ' ', renderFailedRuns(tick)]],
        tick.params && [t('column.params'), h('code', null, JSON.stringify(tick.params))],
      ]),
      isRange && renderField(t('tick.select', {n: tick.count}), h('input', {
        ...bindInput(values, 'scheduled', render), type: 'datetime-local', step: 1, required: true,
        min: initialValue, max: toLocalInputValue(tick.through),
      }), localZone),
    ],
    async onSubmit(operator) {
      const body = {...operator, scheduled: getScheduled(), trigger: tick.trigger};
      return formatResult(await postAction(tick.task, action, body));
    },
  });
}

export const openRetryDialog = tick => openTickDialog(tick, 'retry', {
  title: t('retry.title', {name: tick.task}),
  text: t('retry.text'),
  submitLabel: t('action.retry'),
  formatResult: ({runs}) => t('retry.done', {n: runs, name: tick.task}),
});

export const openMarkSucceededDialog = tick => openTickDialog(tick, 'mark-succeeded', {
  title: t('markSucceeded.title', {name: tick.task}),
  text: t('markSucceeded.text'),
  submitLabel: t('action.markSucceeded'),
  isReasonRequired: true,
  formatResult: () => t('markSucceeded.done', {name: tick.task}),
});
