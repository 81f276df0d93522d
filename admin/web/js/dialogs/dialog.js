// Confirmation dialogs, and the toast that reports their result.

import {renderProblem} from '../components.js';
import {h, patchChildren} from '../dom.js';
import {releaseHolds} from '../hold.js';
import {t} from '../i18n.js';
import {setLive} from '../poller.js';

const dialog = document.getElementById('dialog');
const toast = document.getElementById('toast');
let toastTimer;
let openForm = null; // {render, poller} of the form in the dialog

// FormError is an error whose message the form itself has formatted.
export class FormError extends Error {}

// describeError formats an error of the API for a form: without a prefix such as "bad request: ".
export function describeError({status, message, codes = []}) {
  if (!(status < 500)) return t('dialog.unavailable', {cause: message});
  const hasPrefix = codes.includes('term.bad-request') || codes.includes('term.conflict');
  return hasPrefix ? message.replace(/^.+?[:：] ?(.)/, (_, first) => first.toUpperCase()) : message;
}

// openDialog opens a modal form. renderFields returns its controls, and receives a function that renders
// them again. onSubmit resolves to the success message; if it throws, the form stays open with the error.
// The form cannot be submitted while isReady returns false. poller runs while it is open, and describeError may
// return the form's own wording for an error. openDialog returns the function that renders the form again.
export function openDialog({title, text, submitLabel, danger = false, renderFields = () => null, isReady = () => true, poller, onSubmit, ...options}) {
  const key = Math.random();
  const isOpen = () => dialog.open && openForm?.render === render;
  let busy = false;
  let error = '';

  async function submitForm(event) {
    event.preventDefault();
    if (busy || !isReady()) return;
    [busy, error] = [true, ''];
    render();
    try {
      showToast(await onSubmit());
      if (isOpen()) closeDialog();
      releaseHolds();
    } catch (failure) {
      [busy, error] = [false, options.describeError?.(failure) || (failure instanceof FormError ? failure.message : describeError(failure))];
      if (isOpen()) render();
      else showToast(error);
    }
    setLive(true); // refreshes the page, so that it shows the effect
  }

  function render() {
    patchChildren(dialog, h('form', {key, onsubmit: submitForm},
      h('h2', {id: 'dialog-title'}, title),
      h('p.muted', null, text),
      h('div.fields', null, renderFields(renderIfOpen)),
      error && renderProblem(error),
      h('footer', null,
        h('button.button', {type: 'button', onclick: closeDialog}, t('dialog.back')),
        h('button.button', {type: 'submit', class: danger ? 'danger' : 'primary', 'aria-disabled': String(busy || !isReady())}, submitLabel))));
  }

  const renderIfOpen = () => isOpen() && render();

  closeDialog();
  openForm = {render, poller};
  poller?.start();
  render();
  dialog.showModal();
  return renderIfOpen;
}

export function closeDialog() {
  dialog.close();
  openForm?.poller?.stop();
  openForm = null;
  patchChildren(dialog);
}

// Escape closes the dialog too. The event is asynchronous, so another form may be open by then.
dialog.addEventListener('close', () => dialog.open || closeDialog());
addEventListener('render', () => openForm?.poller && openForm.render());

function showToast(text) {
  patchChildren(toast, h('p', null, text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => patchChildren(toast), 5000);
}
