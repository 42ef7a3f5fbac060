// Keyboard use and small comforts. Every page works without this.

function moveThroughItems(step) {
  const items = [...document.querySelectorAll("[data-item]")];
  const at = items.indexOf(document.activeElement);
  items[at < 0 ? 0 : at + step]?.focus();
}

function press(control) {
  control.closest("details")?.setAttribute("open", "");
  control.click();
  document.getElementById(control.dataset.then)?.focus();
}

const hasUnsentText = () => Boolean(document.getElementById("rationale")?.value.trim());

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.form) {
    event.preventDefault();
    return target.form.requestSubmit(target.form.querySelector("button"));
  }
  if (key === "Enter" && target.form?.id === "verdict" && target.matches("input")) {
    // The form's first button may be Find, and a stray Enter must not record a verdict either.
    event.preventDefault();
    return document.getElementById(target.dataset.enter)?.click();
  }
  if (key === "Escape") return target.blur?.();
  const isTyping = target.matches?.("textarea, select, input:not([type=radio], [type=checkbox])");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;

  const control = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === key);
  if (control) {
    // One stray key must not throw away a rationale.
    if (!(control.href && hasUnsentText())) press(control);
  } else if (key === "j" || key === "k") moveThroughItems(key === "j" ? 1 : -1);
  else if (key === "/") document.querySelector("[type=search]")?.focus();
  else return;
  event.preventDefault();
});

// A double click sends a form once. The browser tells of no stopped request, so the guard is brief.
const DOUBLE_CLICK_MS = 1000;
document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (form.method !== "post") return;
  if (event.timeStamp - form.sentAt < DOUBLE_CLICK_MS) return event.preventDefault();
  form.sentAt = event.timeStamp;
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const label = submitter?.textContent;
  if (submitter?.dataset.busy) submitter.textContent = submitter.dataset.busy;
  const restore = () => {
    form.ariaBusy = null;
    if (submitter) submitter.textContent = label;
  };
  window.addEventListener("pagehide", restore, { once: true });
  window.navigation?.addEventListener("navigateerror", restore, { once: true });
});

// Options that haven't been previewed must not look as if they applied.
document.addEventListener("input", ({ target }) => {
  const outdated = document.getElementById(target.form?.dataset.outdates);
  outdated?.querySelector("button").setAttribute("disabled", "");
});

async function followProgress() {
  for (let part; (part = document.querySelector("[data-refresh]")); ) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    const answer = await fetch(location.href).catch(() => null);
    if (!answer?.ok) continue;
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    const fresh = page.getElementById(part.id);
    if (!fresh) return location.reload();
    part.replaceWith(fresh);
  }
}
followProgress();
