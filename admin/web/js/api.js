// The JSON API. Its paths are relative, so the page works under any prefix.

import {t} from './i18n.js';
import {createMessageError, storeMessages} from './messages.js';

// consoleURL is set if a console serves this fleet's page.
export const consoleURL = document.querySelector('link[rel=up]')?.href;

// The token is stored per tab, and per path, because one host may serve several fleets. A console's fleets share its token.
const tokenKey = `fleetcron.token:${new URL(consoleURL ?? location).pathname}`;
const requestTimeout = 15_000;

export const hasToken = () => sessionStorage.getItem(tokenKey) !== null;
export const setToken = token => sessionStorage.setItem(tokenKey, token.trim());
export const clearToken = () => sessionStorage.removeItem(tokenKey);

export const buildTaskPath = name => `tasks/${encodeURIComponent(name)}`;

// buildQueryString omits parameters with empty values.
export function buildQueryString(params) {
  const text = new URLSearchParams(Object.entries(params).filter(([, value]) => value)).toString();
  return text && `?${text}`;
}

export const getJSON = (path, params = {}) => sendRequest('GET', path + buildQueryString(params));

// postJSON takes JSON text, so that a 64-bit ID in a trigger's params is never rounded.
export const postJSON = (path, json) => sendRequest('POST', path, json);

// postAction posts body to an action of the named task, or of the fleet if name is undefined.
export const postAction = (name, action, body) => postJSON(name ? `${buildTaskPath(name)}/${action}` : action, JSON.stringify(body));

// preserveLargeInteger is a JSON.parse reviver. It keeps the digits of an integer above 2^53, such as a
// 64-bit ID in a trigger's params, for JSON.stringify. The result still works as a number.
const preserveLargeInteger = (_, value, context) => context?.source && Number.isInteger(value) && !Number.isSafeInteger(value)
  ? Object.assign(Object(value), {toJSON: () => JSON.rawJSON(context.source)})
  : value;

async function sendRequest(method, path, body) {
  const headers = body ? {'Content-Type': 'application/json'} : {};
  if (hasToken()) {
    const bytes = new TextEncoder().encode(sessionStorage.getItem(tokenKey));
    headers.Authorization = `Bearer ${String.fromCharCode(...bytes)}`;
  }
  const response = await fetch(`api/${path}`, {method, headers, body, signal: AbortSignal.timeout(requestTimeout)}).catch(() => {
    throw new Error(t('error.network'));
  });
  if (response.status === 401) dispatchEvent(new Event('unauthorized'));

  const responseBody = await response.text().then(text => JSON.parse(text, preserveLargeInteger)).catch(() => null); // the response may come from a proxy
  storeMessages(responseBody?.messages);
  if (response.ok && responseBody) return responseBody;
  throw Object.assign(createMessageError(responseBody?.error ?? t('error.status', {status: response.status}), responseBody?.messages), {status: response.status});
}
