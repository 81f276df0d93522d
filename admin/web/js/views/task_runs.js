// The runs of a task that are in progress or waiting to start.

import {renderCancelRunButton} from '../actions.js';
import {renderCard, renderEmptyState, renderEmptyValue, renderReplica, renderTable, renderTag, renderTime} from '../components.js';
import {h} from '../dom.js';
import {formatElapsed, formatList, formatShortTime} from '../format.js';
import {t} from '../i18n.js';
import {renderProgress} from '../progress.js';
import {renderLogLink, renderRunState} from '../results.js';

const maxRowCount = 20;

const buildColumns = name => [
  {name: 'scheduled', cell: run => renderTime(run.scheduled)},
  {name: 'state', cell: renderRunState},
  {name: 'replica', cell: run => renderReplica(run.replica)},
  {name: 'duration', cell: run => run.started ? formatElapsed(run.started) : renderEmptyValue()},
  {name: 'detail', cell: run => [
    run.trigger && renderTag(t('run.triggered')),
    run.attempt > 1 && renderTag(t('run.attempt', {n: run.attempt})),
    run.shards?.length > 0 && renderTag(t('run.shards', {list: formatList(run.shards)})),
    run.runs > 1 && renderTag(t('timeline.runs', {n: run.runs})),
    renderLogLink(name, run),
    run.shards?.length > 0 && renderProgress(run.progress),
    run.cause && h('span.muted', null, t(`waiting.${run.cause}`, {time: run.notBefore && formatShortTime(run.notBefore)})),
    run.waitsFor?.map(need => renderTag(need)),
  ]},
  {name: 'actions', cell: run => renderCancelRunButton(name, run.id)},
];

// The card is shown even when it is empty, or the history below it would move whenever a run starts.
export function renderCurrentRuns({name, active = [], waitingRuns = [], progress}) {
  const runs = [...active.slice(0, maxRowCount), ...waitingRuns];
  return renderCard(t('task.active'), renderProgress(progress), h('div.fixed-height', null, runs.length
    ? renderTable('runs current', buildColumns(name), runs, run => `${run.id} ${run.replica} ${run.started}`)
    : renderEmptyState(t('task.idle'))));
}
