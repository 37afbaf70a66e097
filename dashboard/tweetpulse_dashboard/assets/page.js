// What only the browser knows: the theme, the scroll position, its time zone, and whether the server answers.
(() => {
  const REFRESH_MS = 1000;
  const OFFLINE_AFTER_MS = 8000;
  const GIVE_UP_AFTER_MS = 60000;
  const root = document.documentElement;
  const setStore = (id, data) => window.dash_clientside.set_props(id, { data });
  let heardAt = Date.now();
  let askedAt = Date.now();
  let feedOf = null;

  const system = matchMedia("(prefers-color-scheme: dark)");
  const applyTheme = () => {
    root.dataset.theme = localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");
  };
  system.addEventListener("change", applyTheme);
  applyTheme();

  document.addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (button?.id === "theme") {
      localStorage.setItem("theme", root.dataset.theme === "dark" ? "light" : "dark");
      applyTheme();
    } else if (button?.dataset.clears) {
      setStore(button.dataset.clears, null);
    } else if (button?.dataset.term) {
      setStore("word", [button.dataset.term, button.dataset.label]);
      document.querySelector(".feed-card").scrollIntoView({ block: "nearest", behavior: "smooth" });
    }
  });

  document.addEventListener(
    "scroll",
    ({ target }) => {
      if (target.id !== "feed") return;
      root.classList.toggle("reading", target.scrollTop > 0);
      if (target.scrollTop <= 0) setStore("feed-at-top", Date.now());
    },
    true,
  );

  setInterval(() => {
    if (document.hidden || !document.getElementById("status")) {
      heardAt = Date.now();
      return;
    }
    root.classList.toggle("disconnected", Date.now() - heardAt > OFFLINE_AFTER_MS);
    // Dash drops an answer once the next request is out, so on a fixed beat a slow one would never show.
    const waiting = document.querySelector("._dash-loading-callback") && Date.now() - askedAt < GIVE_UP_AFTER_MS;
    if (!waiting) setStore("tick", (askedAt = Date.now()));
  }, REFRESH_MS);

  window.dash_clientside = {
    ...window.dash_clientside,
    tweetpulse: {
      zoom(relayout) {
        const { callback_context, no_update } = window.dash_clientside;
        if (callback_context.triggered_id !== "chart" || relayout?.["xaxis.autorange"]) return null;
        const ends = [relayout?.["xaxis.range[0]"], relayout?.["xaxis.range[1]"]];
        return ends.every(Boolean) ? ends : no_update;
      },
      zone: (clicks) => (clicks % 2 ? Intl.DateTimeFormat().resolvedOptions().timeZone : null),
      // New posts would push away the one being read, so they wait until the list is back at its top.
      feed(next) {
        const list = document.getElementById("feed");
        if (!next || (next.of === feedOf && list.scrollTop > 0)) return window.dash_clientside.no_update;
        if (next.of !== feedOf) list.scrollTop = 0;
        feedOf = next.of;
        return structuredClone(next.posts);
      },
      heard() {
        heardAt = Date.now();
        return `Checked at ${new Date().toLocaleTimeString()}`;
      },
    },
  };
})();
