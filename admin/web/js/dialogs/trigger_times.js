// The times of the Run dialog. The server reads them in the task's zone, and previews the ticks that they select.

import {buildTaskPath, getJSON} from '../api.js';
import {bindInput, renderButtonGroup, renderFacts, renderField, renderNote, renderProblem} from '../components.js';
import {h} from '../dom.js';
import {formatDateTime, formatZonedTime, localZone} from '../format.js';
import {formatNumber, t} from '../i18n.js';
import {describeError} from './dialog.js';

const fieldsByMode = {now: [], past: ['scheduled'], range: ['from', 'to']};

// The form's wording for the API's errors, by their codes.
const errorKeysByCode = {
  'api.scheduled-range': 'trigger.notPast', 'api.backfill-range': 'trigger.notPast', 'api.backfill-order': 'trigger.reversed',
  'api.backfill-size': 'trigger.tooMany', 'api.backfill-empty': 'trigger.noTicks',
  'api.backfill-without-schedule': 'trigger.noSchedule', 'api.backfill-delay': 'trigger.noSchedule',
};

// An input omits zero seconds. The server ignores the offset.
const toTimestamp = value => `${value}${/T\d\d:\d\d$/.test(value) ? ':00' : ''}Z`;

const renderTick = time => [
  h('time', {datetime: time}, formatZonedTime(time)),
  !formatZonedTime(time).startsWith(formatDateTime(time)) && renderNote(`${formatDateTime(time)} ${localZone}`),
];

// createTimeFields returns {render, isReady, getTimes}.
export function createTimeFields(name) {
  const values = {};
  let mode = 'now';
  let preview = null; // {data} or {problem}, of the current values
  let requestCount = 0;

  async function requestPreview() {
    const times = Object.fromEntries(fieldsByMode[mode].map(key => [key, toTimestamp(values[key])]));
    try {
      return {data: await getJSON(`${buildTaskPath(name)}/trigger-preview`, {...times, inTaskZone: true})};
    } catch (error) {
      const key = error.codes?.map(code => errorKeysByCode[code]).find(Boolean);
      return {problem: key ? t(key) : describeError(error), canRetry: error.status !== 400};
    }
  }

  async function updatePreview(render) {
    const requestID = ++requestCount;
    preview = null;
    render();
    if (mode === 'now' || !fieldsByMode[mode].every(key => values[key])) return;
    const result = await requestPreview();
    if (requestID === requestCount) preview = result;
    render();
  }

  function renderPreview(render) {
    if (!preview) return renderNote(t('trigger.previewHint'));
    if (preview.problem) {
      return renderProblem(preview.problem, ' ',
        preview.canRetry && h('button.link', {type: 'button', onclick: () => updatePreview(render)}, t('signIn.retry')));
    }
    const {runs, first, last} = preview.data;
    return renderFacts(mode === 'past' ? [[t('column.scheduled'), renderTick(first)]] : [
      [t('trigger.runCount'), h('strong', null, formatNumber(runs))], [t('trigger.first'), renderTick(first)], [t('trigger.last'), renderTick(last)],
    ]);
  }

  return {
    render: (zone, render) => [
      renderButtonGroup(t('trigger.when'), Object.keys(fieldsByMode).map(key => [key, t(`trigger.${key}`)]), mode,
        key => { mode = key; updatePreview(render); }),
      h('div.pair', null, fieldsByMode[mode].map(key => renderField(t(`trigger.${key}`),
        h('input', {...bindInput(values, key, () => updatePreview(render)), key, type: 'datetime-local', step: 1, required: true, max: '9999-12-31T23:59:59'}),
        zone ? t('trigger.zone', {zone}) : t('column.zoned')))),
      mode !== 'now' && h('div.preview', {'aria-live': 'polite'}, renderPreview(render)),
    ],
    isReady: () => mode === 'now' || Boolean(preview?.data),
    // The request has the previewed ticks rather than the inputs, so that it runs exactly what was shown.
    getTimes: () => mode === 'now' ? {} : mode === 'past' ? {scheduled: preview.data.first} : {from: preview.data.first, to: preview.data.last},
  };
}
