// The shapes that the page and the library exchange. A number that is not finite arrives as null.

/** @typedef {[x: number, y: number]} Place */
/** @typedef {[left: number, right: number, bottom: number, top: number]} View */
/** @typedef {(number | null)[]} Numbers */

/**
 * @typedef {object} Settings One run of the race. Null leaves a setting to the library.
 * @property {string} method
 * @property {number | null} rate
 * @property {number | null} momentum
 * @property {string} schedule
 * @property {number} weight_decay
 */

/**
 * @typedef {object} Scene All that the address holds.
 * @property {string} formula Empty for the loss that the explorer was opened on, such as that of a table.
 * @property {Record<string, number>} start
 * @property {string[]} slice The parameters across and up; or one entry, for the directions of curvature.
 * @property {Settings[]} runs
 * @property {number} steps
 * @property {number | null} within
 * @property {number} gradient_tolerance
 * @property {number} loss_tolerance
 * @property {View | null} view
 * @property {number} chosen The index of the run that the panels describe.
 */

/**
 * @typedef {object} Survey A loss as seen from the start.
 * @property {string[]} names
 * @property {number[]} start
 * @property {Place | null} place Of the start.
 * @property {Place | null} minimum
 * @property {string[]} slice
 * @property {string} plane Changes when the ground under the map does.
 * @property {[string, string]} axes
 * @property {View} view
 * @property {string[]} columns The parameters that a trail lists.
 * @property {number} within
 * @property {Settings[]} runs A race that suits this loss.
 * @property {string} note
 */

/**
 * @typedef {object} Ground
 * @property {View} view
 * @property {{level: number, rings: Place[][]}[]} contours Rising.
 * @property {(Place | null)[]} curve In place of contours, for one parameter.
 * @property {Place[]} minima
 */

/**
 * @typedef {object} Dial The rates that suit one method.
 * @property {number} step
 * @property {number} most
 * @property {number | null} suggested Null for a method that takes no rate.
 * @property {number | null} best
 * @property {number | null} limit
 * @property {number[]} rates Where the factors are given.
 * @property {{name: string, sizes: number[]}[]} factors Gentlest first.
 * @property {number[]} worst
 * @property {string} note
 */

/**
 * @typedef {object} Trail One run, from step 0.
 * @property {(Place | null)[]} places
 * @property {(Place | null)[]} downhill The negative gradient, in the plane of the map.
 * @property {Numbers[]} points
 * @property {Numbers[]} gradients
 * @property {Numbers} losses
 * @property {Numbers} distances From the bottom.
 * @property {Numbers} miss_angles
 * @property {Place | null} bottom
 * @property {{gradient: number | null, loss_change: number | null, arrival: number | null}} stops
 * @property {string} outcome
 * @property {string} manner Such as "zig-zags"; may be empty.
 * @property {string} message
 */

/**
 * @typedef {object} Method
 * @property {string} name
 * @property {string} summary
 * @property {string[]} takes The keys of the settings that apply.
 */

/**
 * @typedef {object} Recording What an exported page knows in place of a server.
 * @property {Survey} survey
 * @property {Ground} ground
 * @property {{settings: Settings, dial: Dial, sweep: {rate: number | null, trail: Trail}[]}[]} methods
 */

/**
 * @typedef {object} Opening
 * @property {{name: string, scene: Scene}[]} presets The page opens on the first.
 * @property {string} title Of a loss that is no formula.
 * @property {boolean} asks Whether to ask for a guess before the race.
 * @property {Method[]} methods
 * @property {string[]} schedules
 * @property {number} most_runs
 * @property {number} most_steps
 * @property {Recording | null} recording
 */

/**
 * @typedef {object} Race A scene with the library's answers to it.
 * @property {Scene} scene
 * @property {Survey} survey
 * @property {Trail[]} trails
 * @property {Dial} dial
 */

export {};
