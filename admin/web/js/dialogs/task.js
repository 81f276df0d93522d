// The dialogs that pause, resume and remove a task.

import {postAction} from '../api.js';
import {h} from '../dom.js';
import {session, summary} from '../fleet.js';
import {t} from '../i18n.js';
import {buildLink} from '../router.js';
import {openActionDialog} from './action.js';

// The pause and resume dialogs apply to the fleet if name is undefined.
export const openPauseDialog = name => openActionDialog({
  title: name ? t('pause.title', {name}) : t('pause.fleetTitle', {app: session.app}),
  text: t('pause.text'),
  submitLabel: name ? t('action.pause') : t('action.pauseAll'),
  danger: !name,
  async onSubmit(operator) {
    await postAction(name, 'pause', operator);
    return t('pause.done', {name: name ?? session.app});
  },
});

export const openResumeDialog = name => openActionDialog({
  title: t('resume.title', {name: name ?? session.app}),
  text: name ? t('resume.text') : t('resume.fleetText'),
  submitLabel: name ? t('action.resume') : t('action.resumeAll'),
  renderFields: () => name
    ? summary.data?.pause && h('p.notice.warning', null, t('resume.fleetPauseRemains'))
    : summary.data?.heldRuns > 0 && h('p.notice.warning', null, t('banner.held', {n: summary.data.heldRuns})),
  async onSubmit(operator) {
    await postAction(name, 'resume', operator);
    return name && summary.data?.pause ? t('resume.fleetStillPaused', {name}) : t('resume.done', {name: name ?? session.app});
  },
});

export const openRemoveDialog = name => openActionDialog({
  title: t('remove.title', {name}),
  text: t('remove.text'),
  submitLabel: t('action.remove'),
  danger: true,
  async onSubmit(operator) {
    await postAction(name, 'remove', operator);
    location.hash = buildLink('tasks');
    return t('remove.done', {name});
  },
});
