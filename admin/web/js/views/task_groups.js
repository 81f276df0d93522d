// The row that represents all children of one ".*" key in the table of tasks.

import {renderMeter} from '../charts.js';
import {getStatusClass, renderNote, renderStateBadge, renderTag} from '../components.js';
import {h} from '../dom.js';
import {getChildCounts} from '../fleet.js';
import {formatNumber, t} from '../i18n.js';
import {renderIcon} from '../icons.js';
import {buildLink} from '../router.js';

export const isGroup = task => task.groupSize > 1;

export const renderDescription = ({description}) => h('div.note.description', {title: description}, description);

const getCounts = parent => getChildCounts(parent) ?? {states: {}};

// listStates returns [state, count] pairs, the most frequent first.
const listStates = parent => Object.entries(getCounts(parent).states).sort((a, b) => b[1] - a[1]);

const renderProblemLink = (parent, filter, text) => h('div', null, h('a.outcome.failure', {href: buildLink('tasks', {parent, [filter]: true})}, text));

// groupCells has the cells of such a row, by the column's name. Each receives the group's first child.
export const groupCells = {
  task: ({parent, groupSize: n, description}) => [
    h('a.name', {href: buildLink('tasks', {parent})}, parent), ' ', renderTag(t('group.size', {n})), renderDescription({description}),
  ],
  state({parent}) {
    const [first, ...others] = listStates(parent);
    return first && [renderStateBadge(first[0]), others.map(([state, n]) => renderNote(`${t(`state.${state}`)} ${formatNumber(n)}`))];
  },
  schedule: () => h('span.muted', null, t('group.schedule')),
  recent: ({parent}) => renderMeter(listStates(parent).map(([state, size]) => ({statusClass: getStatusClass(state), size, title: t(`state.${state}`)}))),
  last({parent}) {
    const {failing, errors} = getCounts(parent);
    return [
      failing > 0 && renderProblemLink(parent, 'failing', t('group.failing', {n: failing})),
      failing === 0 && h('span.outcome.success', null, t('group.noneFailing')),
      errors > 0 && renderProblemLink(parent, 'errors', t('group.errors', {n: errors})),
    ];
  },
  actions: ({parent}) => h('div.actions', null,
    h('a.button.compact', {href: buildLink('tasks', {parent}), title: t('group.open'), 'aria-label': `${t('group.open')}: ${parent}`}, renderIcon('forward'))),
};
