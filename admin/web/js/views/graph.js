// A task's upstreams and dependants, with the outcome of each for one tick.

import {renderTickActions} from '../actions.js';
import {buildTaskPath, getJSON} from '../api.js';
import {getStatusClass, renderCard, renderLoadingState, renderNote} from '../components.js';
import {h} from '../dom.js';
import {formatDateTime, formatList, formatShortTime, joinDetails} from '../format.js';
import {t} from '../i18n.js';
import {Poller} from '../poller.js';
import {buildTaskLink, buildTickLink} from '../router.js';
import {groupBy} from '../utilities.js';
import {computeLayout} from './graph_layout.js';

const maxProblemCount = 5;

const getTickKey = ({scheduled, trigger = ''}) => JSON.stringify({scheduled, trigger});

const getNodeClass = ({status, outcome}) => getStatusClass(status === 'finished' ? outcome : status);

const formatStatus = ({status, outcome}) => status === 'finished' ? t(`outcome.${outcome}`) : t(`graph.${status}`);

const renderStatus = node => h('span.outcome', {class: getNodeClass(node)}, formatStatus(node));

const formatDetail = ({blockedBy, failedShards}) => blockedBy ? t('graph.blockedBy', {name: blockedBy})
  : failedShards && t('tick.failedShards', {n: failedShards.length, list: formatList(failedShards)});

const renderNodeLink = (node, title = node.task) => h('a.name', {href: node.scheduled ? buildTickLink(node) : buildTaskLink(node.task), title}, node.task);

// An edge that skips a level passes behind other nodes, and is dashed so that it does not seem to join them.
function renderEdge(from, to, columnGap, isBlocking) {
  const [y, targetY, middle] = [from.y + from.height / 2, to.y + to.height / 2, to.x - columnGap / 2];
  return h('path', {
    class: [isBlocking && 'blocking', to.level - from.level > 1 && 'indirect'].filter(Boolean).join(' '),
    d: `M${from.x + from.width} ${y}H${to.x - columnGap}C${middle} ${y} ${middle} ${targetY} ${to.x - 6} ${targetY}h6m-5 -3l5 3l-5 3`,
  });
}

const renderNode = (node, {x, y, width, height}, isCurrent, isCompact) => h('div.node', {
  key: node.task, class: getNodeClass(node), 'data-task': node.task, 'aria-current': isCurrent && 'true',
  style: {left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px`},
}, isCompact ? renderNodeLink(node, joinDetails(node.task, formatStatus(node), formatDetail(node))) : [
  renderNodeLink(node),
  h('div.status', null, renderStatus(node), node.retryable && renderTickActions({...node, id: node.task}, true)),
  renderNote(formatDetail(node) || node.scheduled && formatShortTime(node.scheduled)),
]);

// renderProblems lists the nodes that need an operator, because a compact node has no room for its buttons.
function renderProblems(nodes) {
  const problems = nodes.filter(node => node.retryable && node.status === 'finished');
  return problems.length > 0 && h('ul.graph-problems', null,
    problems.slice(0, maxProblemCount).map(node => h('li', {key: node.task},
      renderNodeLink(node), renderStatus(node), renderNote(formatDetail(node)), renderTickActions({...node, id: node.task}, true))),
    problems.length > maxProblemCount && h('li.muted', null, t('cancel.more', {n: problems.length - maxProblemCount})));
}

const renderTotals = nodes => h('div.legend.totals', null,
  [...groupBy(nodes, formatStatus).values()].map(group => h('span', null, renderStatus(group[0]), ' ', h('b', null, group.length))));

function renderDrawing(name, {nodes, truncated}) {
  const {isCompact, columnGap, boxes, width, height} = computeLayout(nodes);
  const edges = nodes.flatMap(({task, dependsOn = [], blockedBy}) => dependsOn.filter(upstream => boxes.has(upstream))
    .map(upstream => renderEdge(boxes.get(upstream), boxes.get(task), columnGap, upstream === blockedBy)));
  return [
    isCompact && renderProblems(nodes),
    h('div.graph', {class: isCompact && 'compact'}, h('div', {style: {width: `${width}px`, height: `${height}px`}},
      h('svg', {width, height, 'aria-hidden': 'true'}, edges),
      nodes.map(node => renderNode(node, boxes.get(node.task), node.task === name, isCompact)))),
    (isCompact || truncated) && h('footer', null, renderTotals(nodes), truncated && t('graph.truncated', {n: nodes.length})),
  ];
}

// createGraph returns {poller, render}. It stops requesting once getTask returns a task without dependencies.
// listTicks returns the ticks that the user can choose from.
export function createGraph(name, getTask, listTicks) {
  const isInGraph = () => getTask()?.dependsOn || getTask()?.hasDependants;
  let chosenTick = {};
  const poller = new Poller(async () => !getTask() || isInGraph() ? getJSON(`${buildTaskPath(name)}/graph`, chosenTick) : null);

  function renderTickSelector() {
    const chosenKey = chosenTick.scheduled ? getTickKey(chosenTick) : '{}';
    const ticks = new Map([...listTicks(), chosenTick].filter(tick => tick.scheduled).map(tick => [getTickKey(tick), tick]));
    return h('select', {
      name: 'graph-tick', 'aria-label': t('column.scheduled'), value: chosenKey,
      onchange: ({target}) => { chosenTick = JSON.parse(target.value); poller.refresh(); },
    },
    h('option', {value: '{}'}, t('graph.latest')),
    [...ticks].map(([key, tick]) => h('option', {key, value: key}, formatDateTime(tick.scheduled), tick.trigger && ` · ${t('run.triggered')}`)));
  }

  return {
    poller,
    render: () => isInGraph() && renderCard(t('graph.title'), h('div.filters', null, renderTickSelector()),
      poller.data ? renderDrawing(name, poller.data) : renderLoadingState(poller)),
  };
}
