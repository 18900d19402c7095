// The forms that write. They remember a typed name, outlast a new sign-in, and keep the files that were chosen.
(() => {
  const NAME = "silcorr-author";
  const names = () => document.querySelectorAll("form[method=post] [name=author]");
  const isWriting = (form) => form.method === "post" && form.querySelector("[name=once], [type=file]");
  const ask = (address, options) => fetch(address, { headers: { Accept: "text/html" }, ...options }).catch(() => null);
  const mainOf = async (response) => new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  let cleared; // the form whose writer is known to be signed in

  function recall() {
    try {
      for (const field of names()) field.value ||= localStorage.getItem(NAME) ?? "";
    } catch {} // storage may be turned off
  }

  function remember({ target }) {
    if (target.name !== "author") return;
    for (const field of names()) if (field !== target) field.value = target.value;
    try {
      localStorage.setItem(NAME, target.value);
    } catch {}
  }

  // Says above a form why it was not sent, and asks for a token if the answer does.
  async function refuse(form, submitter, response) {
    const answer = response && (await mainOf(response)), box = document.createElement("div");
    const lost = Object.assign(document.createElement("p"), { className: "verdict bad" });
    lost.textContent = "The server gave no answer. What you typed is kept, so try again." +
      (form.querySelector("[type=file]") ? " Choose a file anew if it has changed, or is too large for the server." : "");
    const signIn = answer?.querySelector("form[action^=sign-in]");
    document.getElementById("refusal")?.remove();
    Object.assign(box, { id: "refusal", role: "alert" }).append(answer?.querySelector(".verdict") ?? lost, signIn ?? "");
    form.before(box);
    box.scrollIntoView({ block: "nearest" });
    signIn?.elements.token.focus();
    signIn?.addEventListener("submit", async (event) => {
      event.preventDefault();
      const body = new URLSearchParams(new FormData(signIn));
      const outcome = await ask("sign-in", { method: "POST", body, redirect: "manual" });
      outcome?.type === "opaqueredirect" ? send(form, submitter) : refuse(form, submitter, outcome);
    });
  }

  async function upload(form, submitter) {
    const response = await ask("upload", { method: "POST", body: new FormData(form, submitter) });
    if (response?.redirected) return location.assign(response.url);
    const next = response && (await mainOf(response.clone())), files = next?.querySelector("label.file");
    if (!files) return refuse(form, submitter, response);
    files.replaceWith(form.querySelector("label.file"));
    document.querySelector("main").replaceWith(next);
    scrollTo(0, 0);
  }

  async function send(form, submitter) {
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      const access = await ask("may-write");
      if (!access?.ok) return await refuse(form, submitter, access);
      document.getElementById("refusal")?.remove();
      if (form.querySelector("[type=file]")) return await upload(form, submitter);
      (cleared = form).requestSubmit(submitter);
    } finally {
      form.ariaBusy = cleared = null;
    }
  }

  document.addEventListener("submit", (event) => {
    if (isWriting(event.target) && event.target !== cleared) event.preventDefault(), send(event.target, event.submitter);
  });
  document.addEventListener("input", remember);
  document.addEventListener("input", ({ target }) => { // a column that is given a name is meant to be stored
    const use = target.matches(".row input") && target.closest(".row").querySelector("select");
    if (use && use.selectedIndex === use.length - 1) use.value = "metric";
  });
  recall();
})();
