// Every firing alert, the silences, and the notifiers that alerts are sent to.

import {renderTestAlertButton, renderUnsilenceButton} from '../actions.js';
import {renderBadge, renderCard, renderEmptyState, renderLoadingState, renderNote, renderShowMore, renderTable, renderTime} from '../components.js';
import {h} from '../dom.js';
import {renderAlertTable} from '../firing_alerts.js';
import {alertReport} from '../fleet.js';
import {formatAttribution, formatCountdown} from '../format.js';
import {createHold} from '../hold.js';
import {t} from '../i18n.js';
import {translateMessage} from '../messages.js';

const alertCountStep = 50;

const silenceColumns = [
  {name: 'task', cell: ({task, by, reason}) => [h('span.name', null, task), renderNote(formatAttribution({by, reason}))]},
  {name: 'until', cell: ({until}) => [renderTime(until), renderNote(formatCountdown(until))]},
  {name: 'actions', cell: ({task}) => renderUnsilenceButton(task)},
];

const notifierColumns = [
  {name: 'notifier', cell: ({name, error}) => [h('span.name', null, name), error && h('div.note.error-text', null, translateMessage(error))]},
  {name: 'state', cell: ({pending: n, error}) => [
    error ? renderBadge('failure', t('notifier.failing')) : renderBadge(n ? 'active' : 'success', n ? t('notifier.sending') : t('notifier.idle')),
    n > 0 && renderNote(t('task.waiting', {n})),
  ]},
  {name: 'actions', cell: ({name}) => renderTestAlertButton(name)},
];

export function createAlertsView() {
  const hold = createHold('table.firing');
  let shownCount = alertCountStep;

  const renderFiringCard = ({alerts, failingTasks}) => renderCard([t('firing.title'), hold.renderNote()], null,
    alerts.length ? renderAlertTable({alerts: alerts.slice(0, shownCount), failingTasks}) : renderEmptyState(t('firing.none')),
    renderShowMore(shownCount, alerts.length, () => { shownCount += alertCountStep; }));

  return {
    section: 'alerts',
    pollers: [],
    sharedPollers: [alertReport],
    getTitle: () => t('nav.alerts'),
    renderBody() {
      if (!alertReport.data) return h('section.card', null, renderLoadingState(alertReport));
      const {silences, notifiers} = alertReport.data;
      return [
        renderFiringCard(hold.selectData(alertReport.data)),
        h('div.halves.top', null,
          renderCard(t('silence.list'), null,
            silences.length ? renderTable('narrow silences', silenceColumns, silences, ({task}) => task) : renderEmptyState(t('silence.none'))),
          renderCard(t('notifier.list'), null,
            notifiers.length ? renderTable('narrow notifiers', notifierColumns, notifiers, ({name}) => name) : renderEmptyState(t('notifier.none')))),
      ];
    },
  };
}
