// Charts of results. They are plain elements, so they fit any width without scaling their text.

import {getStatusClass} from './components.js';
import {h} from './dom.js';
import {t} from './i18n.js';

const stripLength = 20;

export const formatPercent = (part, whole) => `${(100 * part / (whole || 1)).toFixed(3)}%`;

// renderOutcomeStrip shows outcomes, oldest first. Heights differ as well as colors, for color-blind users.
export function renderOutcomeStrip(outcomes = []) {
  const shown = outcomes.slice(-stripLength);
  const label = t('strip.label', {succeeded: shown.filter(outcome => outcome === 'succeeded').length, n: shown.length});
  return h('div.strip', {role: 'img', 'aria-label': label},
    Array.from({length: stripLength - shown.length}, () => h('i')),
    shown.map(outcome => h('i', {class: getStatusClass(outcome), title: t(`outcome.${outcome}`)})));
}

// renderMeter shows a stacked bar. Segments are {statusClass, size, title}.
export const renderMeter = segments => h('div.meter', null,
  segments.filter(({size}) => size > 0).map(({statusClass, size, title}) => h('i', {class: statusClass, title, style: {flexGrow: size}})));

// computeGridStep returns a round value that divides maxValue into at most four steps. It is a round
// multiple of the largest of units that fits twice into maxValue.
function computeGridStep(maxValue, units) {
  const unit = units.find(size => maxValue >= 2 * size) ?? 1;
  const minStep = Math.max(maxValue / unit / 4, 1 / unit);
  const power = 10 ** Math.floor(Math.log10(minStep));
  return unit * power * [1, 2, 5, 10].find(factor => factor * power >= minStep);
}

// renderBarChart draws stacked bars. A bar is {key, title, segments}, and a segment is {outcome, value}.
export function renderBarChart({label, bars, units = [], formatValue, axisLabels}) {
  const maxValue = Math.max(...bars.map(({segments}) => segments.reduce((sum, {value}) => sum + value, 0)));
  const step = computeGridStep(maxValue, units);
  const stepCount = Math.max(1, Math.ceil(maxValue / step));
  return h('div.bar-chart', {role: 'img', 'aria-label': label},
    h('div.plot', null,
      Array.from({length: stepCount + 1}, (_, index) => h('div.gridline', {style: {bottom: formatPercent(index, stepCount)}},
        h('span', null, index ? formatValue(index * step) : 0))),
      h('div.bars', null, bars.map(({key, title, segments}) => h('div', {key, title},
        segments.map(({outcome, value}) => value > 0 &&
          h('i', {class: getStatusClass(outcome), style: {height: formatPercent(value, stepCount * step)}})))))),
    h('div.axis-labels', null, axisLabels.map(text => h('span', null, text))));
}
