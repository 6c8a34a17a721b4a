// What the box does to the form around its input.

/** Submits as Enter does: through the first submit button, with its name, value and action. */
export function submitForm(form) {
  form.requestSubmit([...form.elements].find((control) => control.type === "submit"));
}

/** Fields that go with one search. They stay until the next, as a page may submit it later. */
export class HiddenFields {
  #inputs = [];

  /** Leaves out a value that is undefined. */
  set(form, values) {
    this.clear();
    this.#inputs = Object.entries(values)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) =>
        Object.assign(document.createElement("input"), { type: "hidden", name, value }),
      );
    form?.append(...this.#inputs);
  }

  clear() {
    for (const input of this.#inputs.splice(0)) input.remove();
  }

  /** The form may have a control of the same name, such as its own menu of categories. */
  overrule(formData) {
    for (const { name, value } of this.#inputs) formData.set(name, value);
  }
}
