// Times, durations and lists as text. Times are shown in the browser's zone.

import {t} from './i18n.js';
import {getFleetTime} from './poller.js';

const maxListedItemCount = 8;

export const localZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

// The API's durations are nanoseconds, and the page's milliseconds.
export const toMilliseconds = nanoseconds => nanoseconds / 1e6;

export const second = 1000;
export const minute = 60 * second;
export const hour = 60 * minute;
export const day = 24 * hour;

const units = [[day, 'unit.day'], [hour, 'unit.hour'], [minute, 'unit.minute'], [second, 'unit.second']];

// formatTimeSpan formats whole seconds or more in their two largest units.
export function formatTimeSpan(ms) {
  const first = units.findIndex(([size]) => ms >= size);
  if (first < 0) return t('unit.second', {n: 0});
  const [[size, unit], [smallSize, smallUnit] = []] = units.slice(first);
  const rest = Math.floor(ms % size / smallSize);
  return t(unit, {n: Math.floor(ms / size)}) + (rest ? ` ${t(smallUnit, {n: rest})}` : '');
}

// formatDuration is formatTimeSpan with the sub-second precision that short runs need.
export function formatDuration(ms) {
  if (ms >= minute) return formatTimeSpan(ms);
  if (ms >= second) return t('unit.second', {n: Number((ms / second).toFixed(1))});
  return ms > 0 && ms < 1 ? `<${t('unit.milli', {n: 1})}` : t('unit.milli', {n: Math.round(ms)});
}

export function formatCountdown(time) {
  const left = Date.parse(time) - getFleetTime();
  return left > 0 ? t('time.in', {span: formatTimeSpan(Math.ceil(left / second) * second)}) : t('time.now');
}

export const formatElapsed = time => formatTimeSpan(getFleetTime() - Date.parse(time));

export const formatTimeAgo = time => getFleetTime() - Date.parse(time) < second ? t('time.justNow') : t('time.ago', {span: formatElapsed(time)});

// formatDateTime returns, for example, 2027-01-31 02:00:00.
export function formatDateTime(time) {
  const date = new Date(time);
  return new Date(date - date.getTimezoneOffset() * minute).toISOString().slice(0, 19).replace('T', ' ');
}

// formatZonedTime keeps the offset of an RFC 3339 time, which for a tick is that of the task's zone: 2027-01-31 02:00:00 +08:00.
export const formatZonedTime = time => `${time.slice(0, 10)} ${time.slice(11, 19)} ${time.endsWith('Z') ? 'UTC' : time.slice(-6)}`;

// toLocalInputValue returns the value of a datetime-local input.
export const toLocalInputValue = time => formatDateTime(time).replace(' ', 'T');

// formatShortTime omits the date if it is today's, and otherwise omits zero seconds.
export function formatShortTime(time) {
  const [text, today] = [formatDateTime(time), formatDateTime(getFleetTime()).slice(0, 11)];
  return text.startsWith(today) ? text.slice(11) : text.replace(/:00$/, '');
}

export const listLabels = (labels = {}) => Object.entries(labels).map(([name, value]) => `${name}=${value}`);

export const formatList = items => items.slice(0, maxListedItemCount).join(', ') + (items.length > maxListedItemCount ? ', …' : '');

// joinDetails skips the details that are falsy.
export const joinDetails = (...details) => details.filter(Boolean).join(' · ');

// formatAttribution says why, by whom and since when a task is paused or silenced.
export const formatAttribution = ({by, reason, since}) => joinDetails(reason, by, since && formatTimeAgo(since));
