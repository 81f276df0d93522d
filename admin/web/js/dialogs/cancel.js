// The dialog that cancels runs. It lists them, and follows the task while it is open.

import {buildTaskPath, getJSON, postAction} from '../api.js';
import {renderNote, renderReplica, renderTag} from '../components.js';
import {h} from '../dom.js';
import {formatList} from '../format.js';
import {t} from '../i18n.js';
import {Poller} from '../poller.js';
import {renderRunState} from '../results.js';
import {openActionDialog} from './action.js';

const maxListedRunCount = 20;

const countRuns = run => run.runs ?? run.shards?.length ?? 1;

const renderRun = run => h('li', {key: `${run.id} ${run.replica} ${run.attempt} ${run.cause}`},
  h('code', null, run.id),
  h('div', null,
    renderRunState(run),
    run.shards?.length > 1 && renderTag(t('run.shards', {list: formatList(run.shards)})),
    run.runs > 1 && renderTag(t('timeline.runs', {n: run.runs})),
    run.replica && renderReplica(run.replica)));

function renderRuns({active = [], waitingRuns = [], waiting = 0}, runID) {
  const runs = [...active.slice(0, maxListedRunCount), ...waitingRuns].filter(({id}) => !runID || id === runID);
  if (!runs.length) return renderNote(runID ? t('cancel.ended') : t('task.idle'));
  const sumRuns = list => list.reduce((sum, run) => sum + countRuns(run), 0);
  const omittedCount = runID ? 0 : sumRuns(active) + waiting - sumRuns(runs);
  return [
    // The ID of a waiting backfill selects only its next tick.
    h('ul.run-list', null, runs.map(run => renderRun(runID && run.trigger ? {...run, runs: 1} : run))),
    omittedCount > 0 && renderNote(t('cancel.more', {n: omittedCount})),
  ];
}

// openCancelDialog cancels the run with runID, or all of the task's runs if runID is undefined.
export function openCancelDialog(name, runID) {
  const task = new Poller(() => getJSON(buildTaskPath(name)));
  openActionDialog({
    title: runID ? t('cancel.runTitle', {name}) : t('cancel.title', {name}),
    text: runID ? t('cancel.runText') : t('cancel.text'),
    submitLabel: runID ? t('action.cancel') : t('action.cancelAll'),
    danger: true,
    poller: task,
    isReady: () => Boolean(task.data || task.error),
    renderFields: () => h('div', null, task.error ? renderNote(t('cancel.unknownRuns')) : task.data ? renderRuns(task.data, runID) : renderNote(t('loading'))),
    describeError: ({status}) => runID && status === 404 && t('cancel.ended'),
    async onSubmit(operator) {
      const {cancelled: n} = await postAction(name, 'cancel', {...operator, run: runID});
      return n ? t('cancel.done', {n}) : t('cancel.nothing');
    },
  });
}
