<!-- This only shows what the stage publishes, and sends it commands. The one state that it keeps
     is what the user has entered and the stage has not yet answered. -->
<template>
  <div class="tradita" :data-waiting="String(frame.done < sent)">
    <header>
      <h1>{{ form.question }}</h1>
      <div class="toolbar">
        <button class="main" :class="{ spent: frame.finished }" @click="send('play', !frame.playing)">
          {{ frame.playing ? "❚❚ Pause" : "▶ Play" }}
        </button>
        <button :class="{ spent: frame.finished }" @click="send('step')">Step</button>
        <button @click="send('reset')">Reset</button>
        <select aria-label="Rounds in a step" :value="entered('stride', frame.stride)"
          @change="enter('stride', $event, 'stride', Number($event.target.value))">
          <option v-for="n in form.strides" :key="n" :value="n">× {{ n }}</option>
        </select>
        <span class="clock">{{ frame.clock }}</span>
        <button class="to-settings" @click="$refs.settings.scrollIntoView()">Settings ↓</button>
      </div>
      <div class="refusals">
        <p v-for="refusal in [...frame.refusals, ...tooLarge]" :key="refusal" role="alert">{{ refusal }}</p>
      </div>
    </header>

    <main>
      <dl class="numbers">
        <div v-for="[name, value] in frame.numbers" :key="name"><dd>{{ value }}</dd><dt>{{ name }}</dt></div>
      </dl>
      <div class="pair">
        <div v-for="side in ['left', 'right']" :key="side">
          <nav>
            <button v-for="(title, name) in form.pictures" :key="name" :class="{ on: frame[side] === name }"
              @click="send('look', side, name)">{{ title }}</button>
          </nav>
          <img :class="frame[side]" :src="frame.images[frame[side]]" :alt="form.pictures[frame[side]]"
            @click="frame[side] === 'graph' && clickGraph($event)" />
        </div>
      </div>
      <div class="toolbar quiet">
        <span>One run can mislead.</span>
        <button @click="send('compare', !frame.comparing)">{{ frame.comparing ? "Hide" : "Show" }} other runs</button>
        <button @click="send('pin', !frame.pinned)">{{ frame.pinned ? "Unpin" : "Pin this run" }}</button>
        <span v-if="frame.pinned" class="pinned">Pinned: {{ frame.pinned }}</span>
      </div>
      <p v-for="note in form.notes" :key="note" class="note">{{ note }}</p>

      <div class="toolbar lower">
        <nav>
          <button v-for="(title, name) in form.tabs" :key="name" :class="{ on: frame.tab === name }"
            @click="send('look', 'tab', name)">{{ title }}</button>
        </nav>
        <select v-for="[where, title, options] in [['node', 'Agent', form.agents], ['input', 'Input', form.inputs]]"
          :key="where" :aria-label="title" :value="entered(where, frame[where])"
          @change="enter(where, $event, 'look', where, $event.target.value)">
          <option v-for="[value, text] in options" :key="value" :value="value">{{ text }}</option>
        </select>
      </div>
      <div v-if="frame.tab === 'agent'" key="agent" class="pair">
        <div class="scroll last-update" v-html="frame.details.story"></div>
        <div><img v-if="frame.details.ranks" class="ranks" :src="frame.details.ranks" alt="The agent's ranks" /></div>
        <div class="scroll own-speech" v-html="frame.details.speech"></div>
        <div class="scroll own-tableau" v-html="frame.details.tableau"></div>
      </div>
      <div v-else key="walk" class="walk">
        <div v-if="frame.details.landscape" class="toolbar">
          <button @click="send('walk', !frame.walking)">{{ frame.walking ? "Halt" : "Walk" }}</button>
          <button @click="send('move', frame.details.move + 1)">Next move</button>
          <input type="range" aria-label="Move" min="0" :max="frame.details.moves"
            :value="entered('move', frame.details.move)"
            @input="enter('move', $event, 'move', Number($event.target.value))" />
          <button @click="send('another_walk')">Another walk</button>
        </div>
        <div v-if="frame.details.landscape" class="scroll">
          <img class="landscape" :src="frame.details.landscape" alt="The walk on its landscape" />
        </div>
        <p v-for="(line, k) in frame.details.told" :key="k">{{ line }}</p>
      </div>
    </main>

    <aside ref="settings">
      <label class="wide"><span>Scenario</span>
        <select aria-label="Scenario" :value="entered('scenario', form.scenario)"
          @change="enter('scenario', $event, 'scenario', $event.target.value)">
          <option v-for="name in form.scenarios" :key="name">{{ name }}</option>
        </select>
      </label>
      <label v-if="form.cases.length" class="wide"><span>Case</span>
        <select aria-label="Case" :value="entered('case', form.case)"
          @change="enter('case', $event, 'case', $event.target.value)">
          <option v-if="!form.cases.includes(form.case)" :key="form.case" disabled>{{ form.case }}</option>
          <option v-for="name in form.cases" :key="name" :value="name">{{ name }}</option>
        </select>
      </label>
      <span class="wide quiet">As the run starts:</span>
      <label v-for="it in form.controls" :key="it.name"><span>{{ it.label }}</span>
        <select v-if="it.choices.length" :aria-label="it.label" :value="entered(it.name, it.value)"
          @change="enter(it.name, $event, 'change', it.name, $event.target.value)">
          <option v-for="choice in new Set([...it.choices, it.value])" :key="choice" :value="choice">{{ choice }}</option>
        </select>
        <input v-else :aria-label="it.label" :value="entered(it.name, it.value)"
          @input="keep(it.name, $event, Infinity)" @keydown.stop
          @keydown.enter="commit(it.name, $event)" @blur="commit(it.name, $event)" />
      </label>
      <label class="wide"><span>Open your own file of tableaux</span><input type="file" @change="upload" /></label>
      <button @click="send('download', 'settings')">Save settings</button>
      <button @click="send('download', 'data')">Save data so far</button>
    </aside>
  </div>
</template>

<script>
module.exports = {
  data() {
    return { sent: 0, entries: {}, tooLarge: [] };
  },
  mounted() {
    this.sent = this.frame.done;
    if (this.linked) {
      this.follow();
      window.addEventListener("hashchange", this.follow);
    }
  },
  destroyed() {
    window.removeEventListener("hashchange", this.follow);
  },
  watch: {
    frame() {
      // An address that could not be followed stays, so that it can be put right.
      const refused = this.frame.refusals.some((text) => text.startsWith("This link"));
      const wanted = "#" + this.form.address;
      if (this.linked && this.frame.done >= this.sent && !refused && location.hash !== wanted) {
        history.replaceState(history.state, "", wanted);
      }
    },
    download({ name, content }) {
      const link = document.createElement("a");
      link.href = URL.createObjectURL(new Blob([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))]));
      link.download = name;
      link.click();
    },
  },
  methods: {
    send(name, ...values) {
      this.tooLarge = [];
      this.command({ name, values, number: ++this.sent });
    },
    follow() {
      if (location.hash.length > 1) this.send("link", location.hash.slice(1));
    },
    entered(key, inForce) {
      const entry = this.entries[key];
      return entry && entry.until > this.frame.done ? entry.text : inForce;
    },
    keep(key, event, until) {
      this.entries = { ...this.entries, [key]: { text: event.target.value, until } };
    },
    enter(key, event, ...command) {
      this.send(...command);
      this.keep(key, event, this.sent);
    },
    commit(key, event) {
      if (this.entries[key] && this.entries[key].until === Infinity) {
        this.enter(key, event, "change", key, event.target.value);
      }
    },
    clickGraph({ offsetX, offsetY, target }) {
      this.send("click", offsetX / target.clientWidth, offsetY / target.clientHeight);
    },
    upload({ target }) {
      const [file] = target.files;
      if (file && file.size > this.form.largest_file) {
        this.tooLarge = [`Your file: the page takes up to ${this.form.largest_file / 1e6} MB. Use tradita serve FILE`];
      } else if (file) {
        const reader = new FileReader();
        reader.onload = () => this.send("upload", file.name, reader.result.split(",")[1] || "");
        reader.readAsDataURL(file);
      }
      target.value = "";
    },
  },
};
</script>
