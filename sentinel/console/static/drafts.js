// Keeps what is typed in a form marked data-draft, in this tab, until that form has been accepted.
// So it outlasts another form on the page, a reload, and a sign-in that has expired.

const { viewer, answersAForm } = document.body.dataset;
const SENT = "sent";
const keyOf = (form) => `${viewer} ${form.getAttribute("action").split("?")[0]}`;
const fieldsOf = (form) => [...form.elements].filter(({ name, tagName }) => name && name !== "csrf" && tagName !== "BUTTON");
const isTicked = ({ type }) => type === "checkbox" || type === "radio";

// Hidden fields are kept too, so a draft that is older than a colleague's change is still told so.
function save(form) {
  const fields = fieldsOf(form).map((one) => [one.name, one.value, one.checked]);
  sessionStorage.setItem(keyOf(form), JSON.stringify(fields));
}

function restore(form) {
  const saved = JSON.parse(sessionStorage.getItem(keyOf(form)));
  if (!saved) return;
  for (const field of fieldsOf(form)) {
    const kept = saved.find(([name, value]) => name === field.name && (!isTicked(field) || value === field.value));
    if (kept && isTicked(field)) field.checked = kept[2];
    else if (kept && field.name !== "follows") field.value = kept[1];
  }
  form.closest("details")?.setAttribute("open", "");
}

const sent = sessionStorage.getItem(SENT);
sessionStorage.removeItem(SENT);
if (sent && document.getElementById("notice")) sessionStorage.removeItem(sent);

for (const form of document.querySelectorAll("form[data-draft]")) {
  if (answersAForm !== undefined && sent === keyOf(form)) save(form);
  else restore(form);
}

document.addEventListener("input", ({ target: { form } }) => form?.matches("[data-draft]") && save(form));
document.addEventListener("submit", ({ target: form }) => {
  if (form.matches(".account")) sessionStorage.clear();
  else if (form.matches("[data-draft]")) sessionStorage.setItem(SENT, keyOf(form));
});
