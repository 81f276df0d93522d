// Small components that the views share.

import {h, requestRender} from './dom.js';
import {getReplicaName} from './fleet.js';
import {formatDateTime, formatShortTime} from './format.js';
import {t} from './i18n.js';
import {renderIcon} from './icons.js';

// The CSS classes that set the colors of a state or an outcome.
const statusClasses = {
  scheduled: 'success', running: 'active', paused: 'warning', stalled: 'failure', invalid: 'failure', unconfigured: 'warning', unassigned: 'warning',
  succeeded: 'success', failed: 'failure', 'timed-out': 'failure timeout', interrupted: 'unknown', missed: 'warning', pending: 'active',
  blocked: 'warning',
};

export const outcomes = ['succeeded', 'skipped', 'cancelled', 'missed', 'interrupted', 'timed-out', 'failed'];

export const getStatusClass = status => statusClasses[status] ?? 'neutral';

export const renderBadge = (statusClass, text) => h('span.badge', {class: statusClass}, text);

export const renderTag = (text, statusClass) => h('span.tag', {class: statusClass}, text);

export const renderStateBadge = state => renderBadge(getStatusClass(state), t(`state.${state}`));

export const renderOutcome = outcome => h('span.outcome', {class: getStatusClass(outcome)}, t(`outcome.${outcome}`));

export const renderEmptyValue = () => h('span.muted', null, '–');

export const renderNote = (...content) => h('div.note', null, content);

export const renderTime = timestamp => h('time', {datetime: timestamp, title: formatDateTime(timestamp)}, formatShortTime(timestamp));

export const renderReplica = id => id ? h('span.replica', {title: id}, h('bdi', null, getReplicaName(id))) : renderEmptyValue();

export const renderEmptyState = text => h('p.empty', null, text);

export const renderProblem = (...content) => h('p.problem', {role: 'alert'}, content);

// renderLoadingState is the placeholder for a poller that has no data yet.
export const renderLoadingState = poller => renderEmptyState(poller.error ? poller.error.message : t('loading'));

export const renderCard = (title, tools, ...body) => h('section.card', null,
  h('header', null, h('h2', null, title), tools),
  body);

// renderStat shows one key figure.
export const renderStat = (label, value, ...detail) => h('div.card.stat', null,
  h('div.label', null, label), h('div.value', null, value), detail);

export const renderLegend = statuses => h('div.legend', null, [...new Set(statuses)].sort().map(renderOutcome));

// renderTable shows items in columns of {name, cell}. name selects the heading's message and the cells'
// CSS class. A narrow screen shows the heading beside each cell. If renderExpansion returns content for
// an item, it is shown in a row below the item's.
export function renderTable(className, columns, items, getKey, renderExpansion = () => null) {
  const headings = columns.map(({name}) => t(`column.${name}`));
  const renderRows = item => {
    const expansion = renderExpansion(item);
    return [
      h('tr', {key: getKey(item)},
        columns.map(({name, cell}, index) => h('td', {class: `col-${name}`, 'data-label': headings[index]}, h('div', null, cell(item))))),
      expansion && h('tr.expansion', {key: `${getKey(item)} expansion`}, h('td', {colspan: columns.length}, expansion)),
    ];
  };
  return h('div.scroll', null, h('table', {class: className},
    h('thead', null, h('tr', null, columns.map(({name}, index) => h('th', {scope: 'col', class: `col-${name}`}, h('span', null, headings[index]))))),
    h('tbody', null, items.map(renderRows))));
}

// renderShowMore is the footer of a list that shows only its first shownCount items.
export const renderShowMore = (shownCount, totalCount, onShowMore) => totalCount > shownCount && h('footer', null,
  t('runs.shown', {shown: shownCount, n: totalCount}),
  h('button.button', {type: 'button', onclick: () => { onShowMore(); requestRender(); }}, t('runs.more')));

// renderFacts shows [label, value] pairs, and skips those that are falsy.
export const renderFacts = facts => h('dl.facts', null, facts.filter(Boolean).map(([label, value]) => [h('dt', null, label), h('dd', null, value)]));

// renderButtonGroup shows toggle buttons, of which one is selected. Options are [value, …label].
export const renderButtonGroup = (label, options, selected, onSelect) => h('div.button-group', {role: 'group', 'aria-label': label},
  options.map(([value, ...text]) => h('button', {
    key: value, type: 'button', 'aria-pressed': String(value === selected), onclick: () => { onSelect(value); requestRender(); },
  }, text)));

export const renderField = (label, control, hint) => h('label.field', null, h('span', null, label), control, hint && renderNote(hint));

// bindInput returns the props that bind a control to values[name].
export const bindInput = (values, name, onChange = requestRender) => ({
  name, value: values[name] ?? '', autocomplete: 'off', spellcheck: 'false', autocapitalize: 'off',
  oninput: event => { values[name] = event.target.value; onChange(); },
});

// renderSearchInput binds to query.search. The key "/" focuses it.
export const renderSearchInput = (label, query, onChange) => h('label.search', null, renderIcon('search'),
  h('input', {...bindInput(query, 'search', onChange), type: 'search', placeholder: label, 'aria-label': label}),
  h('kbd', {'aria-hidden': 'true'}, '/'));
