// The expression tester. The server parses the expression with the scheduler's own parser.

import {getJSON} from '../api.js';
import {bindInput, renderCard, renderEmptyState, renderField, renderLoadingState, renderProblem, renderTable} from '../components.js';
import {h, requestRender} from '../dom.js';
import {formatCountdown, formatDateTime, formatDuration, localZone, toMilliseconds} from '../format.js';
import {language, t} from '../i18n.js';
import {Poller} from '../poller.js';
import {parseLocation, replaceLocation} from '../router.js';
import {debounce} from '../utilities.js';

const dialects = {unix: 'Unix', spring: 'Spring', quartz: 'Quartz'};

const examples = {
  often: '0 */5 * * * ?',
  nightly: '0 0 2 * * ?',
  weekdays: '0 30 9 ? * MON-FRI',
  monthEnd: '0 0 23 L * ?',
  thirdFriday: '0 0 10 ? * FRI#3',
  fortnightly: '@every 14d from 2027-03-01 09:00',
  tradingHours: '0 30-59 9 * * MON-FRI; 0 * 10-14 * * MON-FRI',
  fixedDelay: '@delay 30s',
};

// The API writes each time in the schedule's zone, so its text is that zone's wall clock.
const formatWeekday = time => new Date(time.slice(0, 10)).toLocaleDateString(language, {weekday: 'long', timeZone: 'UTC'});

const columns = [
  {name: 'zoned', cell: time => [time.slice(0, 19).replace('T', ' '), ' ', h('span.muted', null, time.slice(19).replace('Z', 'UTC'))]},
  {name: 'weekday', cell: formatWeekday},
  {name: 'local', cell: formatDateTime},
  {name: 'countdown', cell: formatCountdown},
];

export function createExpressionView({cron = examples.weekdays, zone = localZone, dialect}) {
  const values = {cron, zone, dialect: Object.keys(dialects).includes(dialect) ? dialect : ''};
  const poller = new Poller(async () => {
    const input = values.cron;
    return {input, ...await getJSON('next', {...values, n: 10})};
  });

  function applyInput() {
    if (parseLocation().view === 'expression') replaceLocation('expression', values);
    poller.refresh();
    requestRender();
  }
  const applyInputDebounced = debounce(applyInput);

  // A config takes no quotes or comment inside a value, so the page shows the part of the input that it used.
  function renderMeaning() {
    if (poller.error || !poller.data) return null;
    const {input, expression, description} = poller.data;
    return h('div.meaning', {role: 'status'},
      h('strong', null, description[language]),
      expression !== input.trim() && h('p.muted', null, t('expression.readAs'), ' ', h('code', null, expression)));
  }

  function renderResult() {
    if (poller.error?.status === 400) return renderProblem(poller.error.message);
    if (!poller.data) return renderLoadingState(poller);
    if (poller.data.delay) return renderEmptyState(t('expression.delay', {delay: formatDuration(toMilliseconds(poller.data.delay))}));
    return poller.data.times.length ? renderTable('times', columns, poller.data.times, time => time) : renderEmptyState(t('expression.never'));
  }

  return {
    section: 'expression',
    pollers: [poller],
    getTitle: () => t('expression.title'),
    renderBody: () => [
      h('section.card.tester', null,
        renderField(t('nav.expression'), h('input.mono', bindInput(values, 'cron', applyInputDebounced)), t('expression.fields')),
        renderField(t('expression.zone'), h('input', bindInput(values, 'zone', applyInputDebounced))),
        renderField(t('expression.dialect'), h('select', bindInput(values, 'dialect', applyInput),
          Object.entries({'': t('expression.auto'), ...dialects}).map(([value, label]) => h('option', {value}, label)))),
        h('div.examples', null, Object.entries(examples).map(([name, text]) => h('button.button', {
          type: 'button', title: text, onclick: () => { Object.assign(values, {cron: text, dialect: ''}); applyInput(); },
        }, t(`example.${name}`)))),
        renderMeaning()),
      renderCard([t('task.upcoming'), !poller.error && h('small', null, poller.data?.zone)], null, renderResult()),
    ],
  };
}
