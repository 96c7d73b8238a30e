// A small React Router app, whose list lives inside a route and is made anew with each one.
import { createRoot } from "react-dom/client";
import { BrowserRouter, Link, Route, Routes, useParams } from "react-router";

function Article() {
  const { topic, number } = useParams();
  return (
    <main key={topic + number}>
      <title>{`${topic} ${number}`}</title>
      <Link to={`/${topic}/${Number(number) + 1}`}>Next</Link>
      <eigenlink-list layout="cards" n="4" kind="similar" />
    </main>
  );
}

createRoot(document.getElementById("app")).render(
  <BrowserRouter>
    <Routes>
      <Route path="/:topic/:number" element={<Article />} />
    </Routes>
  </BrowserRouter>,
);
