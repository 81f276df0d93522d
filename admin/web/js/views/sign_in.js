// The form that asks for the token, or says why the page cannot open.

import {bindInput, renderField, renderProblem} from '../components.js';
import {h} from '../dom.js';
import {t} from '../i18n.js';
import {renderBrand, renderPreferences} from '../layout.js';

// getProblem, if set, returns the error message in the current language.
export function createSignInView({needsToken, getProblem, startSession}) {
  const values = {};
  const submitForm = event => {
    event.preventDefault();
    startSession(values.token);
  };
  return () => h('main.signin', null,
    h('form.card', {onsubmit: submitForm},
      renderBrand(),
      h('h1', null, needsToken ? t('signIn.title') : t('signIn.blocked')),
      needsToken && renderField(t('signIn.token'),
        h('input', {...bindInput(values, 'token'), type: 'password', required: true, autocomplete: 'current-password'}), t('signIn.hint')),
      getProblem && renderProblem(getProblem()),
      h('button.button.primary', {type: 'submit'}, needsToken ? t('signIn.title') : t('signIn.retry'))),
    h('div.tools', null, renderPreferences()));
}
