__thread int plugin_number = 40;

int enter_plugin(int turn) {
  plugin_number += turn;
  return plugin_number;  // In the plugin.
}
