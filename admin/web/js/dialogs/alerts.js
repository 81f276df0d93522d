// The dialogs that silence a task's alerts, end a silence, and send a test message.

import {postAction, postJSON} from '../api.js';
import {renderButtonGroup} from '../components.js';
import {day, formatShortTime, formatTimeSpan, hour, second} from '../format.js';
import {t} from '../i18n.js';
import {translateMessage} from '../messages.js';
import {openActionDialog} from './action.js';
import {FormError} from './dialog.js';

const silenceDurations = [hour, 4 * hour, 12 * hour, day, 7 * day, 30 * day];

export function openSilenceDialog(name) {
  let duration = hour;
  openActionDialog({
    title: t('silence.title', {name}),
    text: t('silence.text'),
    submitLabel: t('action.silence'),
    renderFields: render => renderButtonGroup(t('column.duration'), silenceDurations.map(ms => [ms, formatTimeSpan(ms)]), duration,
      ms => { duration = ms; render(); }),
    async onSubmit(operator) {
      const {until} = await postAction(name, 'silence', {...operator, duration: `${duration / second}s`});
      return t('silence.done', {name, time: formatShortTime(until)});
    },
  });
}

export const openUnsilenceDialog = name => openActionDialog({
  title: t('unsilence.title', {name}),
  text: t('unsilence.text'),
  submitLabel: t('action.unsilence'),
  async onSubmit(operator) {
    await postAction(name, 'unsilence', operator);
    return t('unsilence.done', {name});
  },
});

export const openTestAlertDialog = name => openActionDialog({
  title: t('testAlert.title', {name}),
  text: t('testAlert.text'),
  submitLabel: t('action.testAlert'),
  async onSubmit(operator) {
    const {deliveries: [{status, error}]} = await postJSON('alerts/test', JSON.stringify({...operator, notifier: name}));
    if (status === 'failed') throw new FormError(t('testAlert.failed', {name, cause: translateMessage(error)}));
    return status === 'delivered' ? t('testAlert.delivered', {name}) : t('testAlert.pending', {name});
  },
});
