// A small Vue Router app, whose list stays in place while the routes change around it.
import { createApp, h, watchEffect } from "vue";
import { createRouter, createWebHistory, RouterLink, RouterView } from "vue-router";

const Article = {
  props: ["topic", "number"],
  setup(props) {
    watchEffect(() => (document.title = `${props.topic} ${props.number}`));
    return () => h(RouterLink, { to: `/${props.topic}/${Number(props.number) + 1}` }, () => "Next");
  },
};

const routes = [{ path: "/:topic/:number", component: Article, props: true }];
const list = () => h("eigenlink-list", { layout: "cards", n: 4, kind: "similar" });
createApp({ render: () => h("main", [h(RouterView), list()]) })
  .use(createRouter({ history: createWebHistory(), routes }))
  .mount("#app");
